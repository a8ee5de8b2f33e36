// Package web makes self-contained HTML pages with charts.
//
// A page has no script and asks for nothing over the network. All text goes through
// html/template, so users' text stays text.
package web

import (
	"bytes"
	"embed"
	"html/template"
	"io/fs"

	"github.com/ringfence/ringfence/internal/base/phrase"
)

//go:embed *.html
var shell embed.FS

// Render executes a page from templates that define "title" and "body", and may define "style".
// They can call {{template "chart" X}} on a [Chart], and the functions of package phrase.
func Render(templates fs.FS, funcs template.FuncMap, data any) ([]byte, error) {
	t := template.New("page.html").Funcs(template.FuncMap{
		"count": phrase.Count, "number": phrase.Number, "percent": phrase.Percent, "share": phrase.Share,
	}).Funcs(funcs)
	template.Must(t.ParseFS(shell, "*.html"))
	var page bytes.Buffer
	err := template.Must(t.ParseFS(templates, "*.html")).Execute(&page, data)
	return page.Bytes(), err
}
