// Package source reads the text that users bring, and names places in it.
package source

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ringfence/ringfence/results"
)

// MaxSize is the most bytes that a Python file, a spec or a campaign may have.
const MaxSize = 1 << 20

// A File is text with the name that messages call it by.
type File = results.Source

// Decode returns r as UTF-8, following and dropping a byte order mark.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Head returns the text of a file as far as its first n bytes, which is all that a limit needs read.
func Head(path string, n int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(Decode(f), n))
}

// Read loads a text file of at most [MaxSize] bytes.
func Read(path string) (File, error) {
	text, err := Head(path, MaxSize+1)
	if err != nil {
		return File{}, err
	}
	if len(text) > MaxSize {
		return File{}, fmt.Errorf("%s: the file is larger than the limit of %d MiB", path, MaxSize>>20)
	}
	return File{Name: path, Text: string(text)}, nil
}
