package cli

import "github.com/ringfence/ringfence/results"

// hidden warns that no model can be right, if that has been shown.
func (p *page) hidden(a *results.Aliasing) {
	if a != nil {
		p.line("hidden\t%s", a.Describe())
	}
}

// aliasing shows the evidence for that.
func (p *page) aliasing(a *results.Aliasing) {
	if a == nil {
		return
	}
	p.line("")
	p.line("Two true states show one observation, and one action takes them to different outcomes:")
	for _, row := range a.Rows() {
		p.line("  %s\t%s", row[0], row[1])
	}
}
