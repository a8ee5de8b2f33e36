package logs

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ringfence/ringfence/internal/python/worker"
)

//go:embed ringfence_arrays.py
var arraysScript string

// A converter is the user's Python, which copies the arrays of HDF5 or Arrow to a temporary file
// as they are asked for.
type converter struct {
	cmd      *exec.Cmd
	requests io.Writer
	replies  *json.Decoder
	stderr   bytes.Buffer
	spool    *os.File
}

// A reply gives the names of the arrays, or the place of one in the temporary file.
type reply struct {
	Names      []string
	Start, End int64
	Error      string
}

func openWithPython(ctx context.Context, path, python string) (format, error) {
	c := &converter{}
	names, err := c.start(ctx, path, python)
	if err != nil {
		c.stop()
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", path, err))
	}
	copied := map[int]reply{}
	open := func(column int) (_ *array, err error) {
		r, ok := copied[column]
		if !ok {
			fmt.Fprintln(c.requests, column) // a failure shows in the reply
			if r, err = c.receive(); err != nil {
				return nil, cmp.Or(ctx.Err(), err)
			}
			copied[column] = r
		}
		return openArray(bufio.NewReader(io.NewSectionReader(c.spool, r.Start, r.End-r.Start)), float64(r.End-r.Start))
	}
	return &arrayReader{path: path, names: names, open: open, release: c.stop}, nil
}

func (c *converter) start(ctx context.Context, path, python string) (names []string, err error) {
	if python, err = worker.Executable(ctx, python); err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if c.spool, err = newSpool(); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, python, "-B", "-c", arraysScript, path)
	cmd.Dir = "/" // Python imports from its folder, and the current one may be the model's
	cmd.ExtraFiles = []*os.File{c.spool}
	cmd.Stderr = &c.stderr
	if c.requests, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	c.cmd, c.replies = cmd, json.NewDecoder(stdout)
	r, err := c.receive()
	return r.Names, err
}

func (c *converter) receive() (r reply, err error) {
	if err := c.replies.Decode(&r); err != nil {
		c.stop()
		last := strings.TrimSpace(c.stderr.String())
		r.Error = "Python stopped while it read the log: " + cmp.Or(last[strings.LastIndexByte(last, '\n')+1:], err.Error())
	}
	if r.Error != "" {
		return r, errors.New(worker.Clean(r.Error))
	}
	return r, nil
}

func (c *converter) stop() {
	if c.cmd != nil {
		_ = c.cmd.Process.Kill() // it may have ended already
		_ = c.cmd.Wait()
		c.cmd = nil
	}
	c.spool.Close()
}
