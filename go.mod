module github.com/ringfence/ringfence

go 1.26.0

require (
	github.com/agnivade/levenshtein v1.2.2
	github.com/bits-and-blooms/bitset v1.30.3
	github.com/buger/jsonparser v1.6.1
	github.com/cenkalti/backoff/v5 v5.0.3
	github.com/google/renameio/v2 v2.0.2
	github.com/klauspost/compress v1.20.5
	github.com/sashabaranov/go-openai v1.43.0
	golang.org/x/text v0.44.0
	gonum.org/v1/gonum v0.17.0
)
