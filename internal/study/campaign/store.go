package campaign

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ringfence/ringfence/internal/base/source"
)

// formatVersion is that of every JSON file in a results folder.
const formatVersion = 1

// A Record is one cell's stored result.
type Record struct {
	Version   int    `json:"version"`
	Cell      string `json:"cell"`
	Ringfence string `json:"ringfence"`
	Inputs
	Status int             `json:"status"` // the command's exit status
	Error  string          `json:"error,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
}

// A store is a results folder. Every file in it is whole, and its name fixes its content, so
// shards can share one, and copies can be merged.
type store struct{ dir string }

func (s store) cellPath(hash string) string {
	return filepath.Join(s.dir, "cells", hash[:2], hash+".json")
}

// read returns a cell's record, or nil if it has none. A damaged one, say from an interrupted
// copy, counts as none.
func (s store) read(hash string) (*Record, error) {
	var r Record
	found, err := readVersioned(s.cellPath(hash), &r)
	if errors.Is(err, errDamaged) || err == nil && (!found || r.Cell != hash) {
		return nil, nil
	}
	return &r, err
}

var errDamaged = errors.New("it is damaged")

func readVersioned(path string, into any) (found bool, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	var header struct{ Version int }
	if json.Unmarshal(data, &header) == nil && header.Version > formatVersion {
		return false, fmt.Errorf("%s has format version %d, and this ringfence reads up to %d; upgrade it", path, header.Version, formatVersion)
	}
	if header.Version < 1 || json.Unmarshal(data, into) != nil {
		return false, fmt.Errorf("%s: %w", path, errDamaged)
	}
	return true, nil
}

func writeJSON(path string, value any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return source.Stream(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}

// sweep removes what a killed run left half written on the way to path.
func sweep(path string) {
	siblings, _ := os.ReadDir(filepath.Dir(path)) // no folder, no leftovers
	for _, sibling := range siblings {
		if rest, ok := strings.CutPrefix(sibling.Name(), "."+filepath.Base(path)); ok && rest != "" && strings.Trim(rest, "0123456789") == "" {
			_ = os.Remove(filepath.Join(filepath.Dir(path), sibling.Name())) // it does no harm if it stays
		}
	}
}
