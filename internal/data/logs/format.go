package logs

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/ringfence/ringfence/internal/base/source"
)

// A format reads one kind of file. Its errors name their place.
type format interface {
	columns() []string
	// start measures the schema's columns.
	start(*schema) (traits, error)
	// read fills some of the pages with the next round of rows, and none at the end.
	read(context.Context, []page) ([]page, error)
	close()
}

// The size of a round.
const (
	roundPages  = 32
	roundValues = 1 << 19
)

// Traits are what a format knows beyond its rows.
type traits struct {
	text   bool // rows are lines, and numbers were printed
	shaped bool // a number differs from a vector of one
	single bool // a state, an action or a reward is float32
	envs   int  // of a replay buffer, whose rows come in turn; 0 if unknown
	// What a replay buffer says of itself: that it has not wrapped, and that it records time limits.
	fromStart, timeLimits bool
}

func openFormat(ctx context.Context, path string, file *os.File, python string) (format, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return openFolder(ctx, path, python)
	}
	buffered := bufio.NewReader(file)
	magic, _ := buffered.Peek(4) // a failure shows at the next read
	begins := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(string(magic), p) })
	}
	var text io.Reader = buffered
	switch {
	case begins("PK\x03", "PK\x05", "PAR1", "\x89HDF") && !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: a log in NPZ, Parquet or HDF5 must be a file, not a pipe", path)
	case begins("PK\x03", "PK\x05"):
		return openNPZ(path, file, info.Size())
	case begins("PAR1"):
		return openParquet(path, []string{path})
	case begins("\x89HDF"):
		return openWithPython(ctx, path, python)
	case begins("\x93NUM", "\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05"):
		return nil, fmt.Errorf("%s: NPY files are not read, and nothing is unpickled; save the arrays with numpy.savez", path)
	case begins("\x1f\x8b"):
		if text, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return openText(path, source.Decode(text))
}

// openFolder reads a Minari dataset, or the Parquet files in a folder, as LeRobot and RLlib leave them.
func openFolder(ctx context.Context, path, python string) (format, error) {
	root := path
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(root, name))
		return err == nil
	}
	if exists("data") {
		root = filepath.Join(root, "data")
	}
	if exists("main_data.hdf5") || exists("metadata.json") && exists("0") {
		return openWithPython(ctx, root, python)
	}
	var files []string
	err := filepath.WalkDir(root+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(file, ".parquet") && entry.Name()[0] != '.' {
			files = append(files, file)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if files == nil {
		return nil, fmt.Errorf("%s: the folder is no Minari dataset, and holds no Parquet files; name one file", path)
	}
	slices.SortStableFunc(files, func(a, b string) int { return len(a) - len(b) }) // part-9 before part-10
	return openParquet(path, files)
}
