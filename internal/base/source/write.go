package source

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Write replaces a file atomically: a crash leaves the old content or the new, never a part.
func Write(path string, data []byte) error {
	return Stream(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteJSON is [Write] for a value, as one line of JSON.
func WriteJSON(path string, value any) error {
	return Stream(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}

// Stream is [Write] for content that is produced bit by bit. If fill fails, the file stays as it was.
func Stream(path string, fill func(io.Writer) error) error {
	file, finish, discard, err := create(path)
	if err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err // its path is that of the temporary file
		}
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer discard() //nolint:errcheck // after finish, there is nothing to discard
	buffered := bufio.NewWriter(file)
	if err := fill(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return finish()
}

func create(path string) (file io.Writer, finish, discard func() error, err error) {
	// Renaming over a link or a device, such as /dev/stdout, would destroy it.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		device, err := os.OpenFile(path, os.O_WRONLY, 0)
		return device, device.Close, device.Close, err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	pending, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return nil, nil, nil, err
	}
	return pending, pending.CloseAtomicallyReplace, pending.Cleanup, nil
}

// CheckWritable reports, before any long work, a path that [Write] would refuse.
func CheckWritable(path string) error {
	if info, err := os.Stat(path); path == "" || err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil
	}
	untouched := errors.New("only checking")
	if err := Stream(path, func(io.Writer) error { return untouched }); !errors.Is(err, untouched) {
		return err
	}
	return nil
}
