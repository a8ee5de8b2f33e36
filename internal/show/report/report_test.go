package report

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/testenv"
)

// render audits the world's own text, after pairs of replacements, and returns the page.
func render(t *testing.T, world, name string, edits ...string) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	w, err := ringfence.OpenWorld(t.Context(), world, ringfence.LoadOptions{})
	check(err)
	m, err := w.ParseModel(t.Context(), ringfence.Source{Name: name, Text: strings.NewReplacer(edits...).Replace(w.Source.Text)})
	check(err)
	audit, err := ringfence.Audit(t.Context(), w, m, ringfence.AuditOptions{Rollouts: 2000, Episodes: 4, Planners: []string{"shooting"}})
	check(err)
	axes, err := ChooseAxes(w.Spec, nil)
	check(err)
	page, err := Render(t.Context(), Request{
		World: w, Audits: []*ringfence.AuditResult{audit}, Models: map[*ringfence.AuditResult]*ringfence.Model{audit: m}, Axes: axes,
	})
	check(err)
	if len(page) > 2<<20 || strings.Contains(string(page), "NaN") || strings.Contains(string(page), "ZgotmplZ") {
		t.Errorf("the page has %d bytes, or a value that could not be drawn", len(page))
	}
	return string(page)
}

const truth = `MODE = "true"`

func TestThePageShowsWhatWasFound(t *testing.T) {
	for _, tc := range []struct {
		world string
		edits []string
		want  []string
	}{
		{"ring", []string{truth, `MODE = "blind"`}, []string{"layer omission", "layer witness", "layer fence", "first part", "lacks this branch", "Its barcode", "ringfence replay"}},
		{"ring", []string{truth, `MODE = "filled"`}, []string{"layer invention", "layer sealed", "never part", "goes the wrong way"}},
		{"cart", []string{"return [WALL, 0.0]", "raise ValueError"}, []string{"layer wrong", "the model fails: "}},
		{"shell:n=5", []string{truth, `MODE = "blind"`}, []string{"layer omission"}},
		{"pendulum", []string{"import math", "import math\n" + strings.Repeat("# <<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<\n", 20_000)}, []string{"Not shown"}},
	} {
		page := render(t, tc.world, "model.py", tc.edits...)
		for _, want := range tc.want {
			if !strings.Contains(page, want) {
				t.Errorf("%s with %.40q: the page lacks %q", tc.world, tc.edits, want)
			}
		}
	}
}

func TestInABrowser(t *testing.T) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	const markup = `</pre></title><img src=x onerror=alert(1)><script>alert(1)</script>`
	path := filepath.Join(t.TempDir(), "report.html")
	page := render(t, "ring", markup+".py", "return [x, y, 0.0, 0.0]", "raise ValueError('"+markup+"')")
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	defer stop()
	ctx, stop = chromedp.NewContext(ctx)
	defer stop()

	var (
		mu       sync.Mutex
		requests []string
		problems []any
	)
	err := chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, "data:") {
				requests = append(requests, e.Request.URL)
			}
		case *log.EventEntryAdded:
			problems = append(problems, e.Entry.Text)
		case *runtime.EventExceptionThrown, *runtime.EventConsoleAPICalled:
			problems = append(problems, e)
		}
	})
	if err == nil {
		err = chromedp.Do(ctx, chromedp.EmulateViewport(360, 700), chromedp.Navigate((&url.URL{Scheme: "file", Path: path}).String()))
	}
	if err != nil {
		t.Fatal(err)
	}
	type view struct {
		Text            string
		Active, Overrun int
	}
	seen, err := chromedp.Run(ctx, chromedp.Evaluate[view](`({
		Text: document.body.innerText, Active: document.querySelectorAll("script, img").length,
		Overrun: document.documentElement.scrollWidth - innerWidth})`))
	if err != nil {
		t.Fatal(err)
	}
	mu.Lock()
	defer mu.Unlock()
	if len(requests) != 1 || len(problems) > 0 {
		t.Errorf("requests %v, problems %v", requests, problems)
	}
	if seen.Active > 0 || strings.Count(seen.Text, markup) < 3 || seen.Overrun > 0 {
		t.Errorf("%d active elements; the markup shows as text %d times; %d pixels too wide", seen.Active, strings.Count(seen.Text, markup), seen.Overrun)
	}
}
