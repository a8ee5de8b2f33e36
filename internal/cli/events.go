package cli

import (
	"encoding/json"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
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

// followCaller stops the run when the Python package's process ends, in whatever way. That holds the
// other end of standard input, and writes nothing to it.
func followCaller(stop func()) {
	if input, err := os.Stdin.Stat(); err != nil || input.Mode()&os.ModeNamedPipe == 0 {
		return
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // or else the next event would cut the cleaning up short
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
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
