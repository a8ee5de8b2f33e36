module github.com/ringfence/ringfence

go 1.26.0

require (
	github.com/agnivade/levenshtein v1.2.2
	github.com/google/renameio/v2 v2.0.2
	golang.org/x/text v0.44.0
	gonum.org/v1/gonum v0.17.0
)
