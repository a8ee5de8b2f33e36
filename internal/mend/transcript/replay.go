package transcript

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/mend/llm"
)

// ErrExhausted is the answer of a replay that has given all its replies.
var ErrExhausted = errors.New("the replay has no more replies")

// maxSize is the most bytes that a transcript or a file of replies may have.
const maxSize = 256 << 20

func readLimited(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s: the file is larger than the limit of %d MiB", path, maxSize>>20)
	}
	return data, err
}

type replay struct{ left []Exchange }

// Replay returns a provider that gives the replies in a file. That is a transcript, or JSON
// strings or objects (one after another, or in an array), or else the text of a single reply.
func Replay(path string) (llm.Provider, error) {
	data, err := readLimited(path)
	if err == nil {
		data, err = io.ReadAll(source.Decode(bytes.NewReader(data)))
	}
	if err != nil {
		return nil, err
	}
	r := &replay{}
	bare := regexp.MustCompile("(?m)^[ \t]*(#|//|```).*").ReplaceAll(data, nil) // no line of JSON starts so
	switch {
	case isTranscript(data):
		_, err = scan(path, data, func(_ Run, _ bool, e Exchange) { r.left = append(r.left, e) })
	case regexp.MustCompile(`^\s*([\[{]|"[^"]|""[^"])`).Match(bare): // but not a docstring
		err = r.addJSON(path, bare)
	case len(bytes.TrimSpace(data)) > 0:
		err = r.add(string(data))
	}
	if err == nil && len(r.left) == 0 {
		err = fmt.Errorf("%s: the file holds no replies", path)
	}
	return r, err
}

func (r *replay) addJSON(path string, data []byte) error {
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		rest := bytes.TrimLeft(data[decoder.InputOffset():], " \t\r\n")
		if len(rest) == 0 {
			return nil
		}
		var value any
		err := decoder.Decode(&value)
		if err == nil {
			err = r.add(value)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, bytes.Count(data[:len(data)-len(rest)], []byte("\n"))+1, err)
		}
	}
}

// replyKeys are where an object may hold its reply, or a list of them.
var replyKeys = []string{"reply", "response", "content", "text", "code", "completion",
	"output", "message", "choices", "replies", "responses", "messages"}

func (r *replay) add(value any) error {
	switch v := value.(type) {
	case string:
		r.left = append(r.left, Exchange{Reply: llm.Reply{Text: v}})
		return nil
	case []any:
		for _, item := range v {
			if err := r.add(item); err != nil {
				return err
			}
		}
		return nil
	case map[string]any:
		if v["role"] == "user" || v["role"] == "system" {
			return nil
		}
		if refusal, _ := v["refusal"].(string); refusal != "" {
			r.left = append(r.left, Exchange{Reply: llm.Reply{Text: refusal, Finish: llm.Refused}})
			return nil
		}
		for _, key := range replyKeys {
			if v[key] != nil {
				before := len(r.left)
				err := r.add(v[key])
				if finish, ok := v["finish_reason"].(string); ok && len(r.left) > before && r.left[before].Reply.Finish == "" {
					r.left[before].Reply.Finish = finish
				}
				return err
			}
		}
	}
	return errors.New(`a reply must be a string, or an object such as {"reply": "..."}`)
}

// Ask gives the recorded reply to this very prompt if there is one, and otherwise the next.
func (r *replay) Ask(_ context.Context, p llm.Prompt) (llm.Reply, error) {
	if len(r.left) == 0 {
		return llm.Reply{}, ErrExhausted
	}
	i := max(slices.IndexFunc(r.left, func(e Exchange) bool { return e.Prompt == p }), 0)
	e := r.left[i]
	r.left = slices.Delete(r.left, i, i+1)
	if e.Prompt != p {
		e.Reply.Usage = llm.Estimate(p, e.Reply.Text)
	}
	return e.Reply, nil
}
