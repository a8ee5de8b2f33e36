package campaign

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// formatVersion is that of every JSON file in a results folder.
const formatVersion = 1

// A Record is one cell's stored result.
type Record struct {
	Version   int    `json:"version"`
	Cell      string `json:"cell"`
	Ringfence string `json:"ringfence"`
	Inputs
	// Dependencies is the hash of the build of ringfence and of all that the cell used as it ran.
	Dependencies string `json:"dependencies,omitempty"`

	Status int             `json:"status"` // the command's exit status
	Error  string          `json:"error,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
}

// A store is a results folder. Every file in it is whole, and every result says what it depends
// on, so shards can share one, and copies can be merged.
type store struct{ dir string }

func (s store) cellPath(hash string) string {
	return filepath.Join(s.dir, "cells", hash[:2], hash+".json")
}

func (s store) dependenciesPath(hash string) string {
	return filepath.Join(s.dir, "dependencies", hash+".json")
}

func (s store) supersededFolder(hash string, n int) string {
	return filepath.Join(s.dir, "superseded", hash, strconv.Itoa(n))
}

// read returns a cell's record, or nil if it has none.
func (s store) read(hash string) (*Record, error) { return readRecord(s.cellPath(hash), hash) }

// readRecord takes a damaged record, say from an interrupted copy, for none.
func readRecord(path, hash string) (*Record, error) {
	var r Record
	found, err := readVersioned(path, &r)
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
		return false, fmt.Errorf("%s has format version %d, and this ringfence reads up to %d; upgrade it",
			path, header.Version, formatVersion)
	}
	if header.Version < 1 || json.Unmarshal(data, into) != nil {
		return false, fmt.Errorf("%s: %w", path, errDamaged)
	}
	return true, nil
}

// supersede sets a stale result aside, with the files that it wrote, so that none is ever lost.
func (s store) supersede(hash string, outputs []string) error {
	earlier, _ := os.ReadDir(filepath.Dir(s.supersededFolder(hash, 1))) // no folder, none so far
	folder := s.supersededFolder(hash, len(earlier)+1)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for _, path := range append([]string{s.cellPath(hash)}, outputs...) {
		if err := os.Rename(path, filepath.Join(folder, filepath.Base(path))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// readFirst returns the first result that a cell had, and whether that has been superseded.
func (s store) readFirst(hash string) (record *Record, superseded bool, err error) {
	if record, err = readRecord(filepath.Join(s.supersededFolder(hash, 1), hash+".json"), hash); record != nil || err != nil {
		return record, true, err
	}
	record, err = s.read(hash)
	return record, false, err
}
