package cli

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// patience is how long work runs before a bar is worth showing.
const patience = 300 * time.Millisecond

// A progressBar shows the current task on standard error, and leaves no trace.
type progressBar struct {
	began time.Time

	mu   sync.Mutex
	bar  *progressbar.ProgressBar
	task string
}

func (p *progressBar) show(task string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.began) < patience {
		return
	}
	if p.bar == nil || task != p.task || done == 0 {
		p.erase()
		if total == 0 {
			total = -1 // a spinner
		}
		p.task, p.bar = task, progressbar.NewOptions(total,
			progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(printable(task)),
			progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetWidth(24),
			progressbar.OptionSetSpinnerChangeInterval(0))
	}
	_ = p.bar.Set(done) // a bar that cannot be drawn must not stop the work
}

func (p *progressBar) erase() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}

// A clearingWriter takes the bar off the screen before it writes.
type clearingWriter struct {
	progress *progressBar
	w        io.Writer
}

func (c clearingWriter) Write(data []byte) (int, error) {
	c.progress.mu.Lock()
	defer c.progress.mu.Unlock()
	c.progress.erase()
	return c.w.Write(data)
}
