package cli

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/spf13/pflag"
)

// An eventStream is the output under the hidden flag --events, which the Python package follows: a
// line of JSON for each report of progress, and a last one with the result and its text.
type eventStream struct {
	mu      sync.Mutex
	encoder *json.Encoder
	quiet   time.Time // no progress is reported until then
}

func (in *invocation) addEvents(flags *pflag.FlagSet) {
	flags.BoolFunc("events", "print progress and the result as lines of JSON", func(string) error {
		encoder := json.NewEncoder(in.stdout)
		encoder.SetEscapeHTML(false)
		in.json, in.events = true, &eventStream{encoder: encoder, quiet: time.Now().Add(patience)}
		return nil
	})
	flags.Lookup("events").Hidden = true
}

func (s *eventStream) progress(task string, done, total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := time.Now(); now.After(s.quiet) {
		s.quiet = now.Add(100 * time.Millisecond)
		_ = s.encoder.Encode(map[string]any{"task": printable(task), "done": done, "total": total}) // it must not stop the work
	}
}

func (s *eventStream) finish(result any, text string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.encoder.Encode(map[string]any{"result": result, "text": text})
}
