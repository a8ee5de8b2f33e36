// Package transcript records exchanges with a language model as they happen, and plays them back.
//
// A transcript is JSON Lines, and is only ever added to: a header for each run, then a line for
// each exchange. A crash can lose the line being written, and nothing before it.
package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/ringfence/ringfence/internal/mend/llm"
)

const (
	format  = "ringfence-transcript"
	version = 1
)

// A Run says who was asked, and about what.
type Run struct {
	// LLM names the provider and its settings. Replies are reused only under the same name.
	LLM   string `json:"llm"`
	World string `json:"world"`
	// Fresh means that no earlier reply is to be reused, by this run or by a later one.
	Fresh bool `json:"fresh,omitempty"`
	// Free means that asking costs nothing, so this run reuses nothing either.
	Free bool `json:"-"`
}

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Run
}

// An Exchange is a prompt and its reply.
type Exchange struct {
	Prompt llm.Prompt `json:"prompt"`
	Reply  llm.Reply  `json:"reply"`
	// Failure says why the reply was of no use. Such a reply is never reused.
	Failure string `json:"failure,omitempty"`
}

// A Transcript is open for one run.
type Transcript struct {
	file    *os.File
	header  *header    // until it is written, with the first exchange
	earlier []Exchange // of the same provider, and not yet reused
}

// Open starts a transcript, or continues one. It refuses to touch any other file.
func Open(path string, run Run) (*Transcript, error) {
	var data []byte
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() { // and not /dev/stderr
		if data, err = readLimited(path); err != nil {
			return nil, err
		}
	}
	t := &Transcript{header: &header{format, version, run}}
	whole, err := scan(path, data, func(by Run, first bool, e Exchange) {
		if first && by.Fresh {
			t.earlier = nil
		}
		if by.LLM == run.LLM && e.Failure == "" && !run.Fresh && !run.Free {
			t.earlier = append(t.earlier, e)
		}
	})
	if err != nil {
		return nil, err
	}
	if t.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644); err != nil {
		return nil, err
	}
	if whole < len(data) {
		err = t.file.Truncate(int64(whole))
	} else if whole > 0 && data[whole-1] != '\n' {
		_, err = t.file.WriteString("\n")
	}
	if err != nil {
		t.file.Close()
		return nil, err
	}
	return t, nil
}

// Recall returns an earlier run's reply to this very prompt. Each is given once.
func (t *Transcript) Recall(p llm.Prompt) (llm.Reply, bool) {
	i := slices.IndexFunc(t.earlier, func(e Exchange) bool { return e.Prompt == p })
	if i < 0 {
		return llm.Reply{}, false
	}
	reply := t.earlier[i].Reply
	t.earlier = slices.Delete(t.earlier, i, i+1)
	return reply, true
}

// Record has the exchange on disk when it returns.
func (t *Transcript) Record(e Exchange) error {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	if t.header != nil {
		_ = encoder.Encode(t.header) // plain strings and numbers, into memory
	}
	_ = encoder.Encode(e)
	t.header = nil
	if _, err := t.file.Write(lines.Bytes()); err != nil {
		return err
	}
	if info, err := t.file.Stat(); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return t.file.Sync()
}

// Close ends the run.
func (t *Transcript) Close() error { return t.file.Close() }

// scan visits the exchanges of a transcript, saying which is the first of its run. It returns
// the length of the data without a last line that a crash tore.
func scan(path string, data []byte, visit func(by Run, first bool, e Exchange)) (int, error) {
	if len(data) > 0 && !isTranscript(data) {
		return 0, fmt.Errorf("%s exists and is not a transcript; choose another name", path)
	}
	var run Run
	whole, number, first := 0, 0, true
	for line := range bytes.Lines(data) {
		var entry struct {
			header
			Exchange
		}
		number++
		err := json.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), &entry)
		switch {
		case len(bytes.TrimSpace(line)) == 0:
		case err != nil && !bytes.HasSuffix(line, []byte("\n")):
			return whole, nil
		case err != nil:
			return 0, fmt.Errorf("%s:%d: the transcript is damaged: %w", path, number, err)
		case entry.Format == "":
			visit(run, first, entry.Exchange)
			first = false
		case entry.Version != version:
			return 0, fmt.Errorf("%s:%d: the transcript has version %d, and this ringfence reads version %d",
				path, number, entry.Version, version)
		default:
			run, first = entry.Run, true
		}
		whole += len(line)
	}
	return whole, nil
}

func isTranscript(data []byte) bool {
	line, _, _ := bytes.Cut(bytes.TrimSpace(data), []byte("\n"))
	return bytes.Contains(line, []byte(`"`+format+`"`))
}
