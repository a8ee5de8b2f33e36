package table

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ringfence/ringfence/internal/base/source"
)

func points(text string) ([][]float64, error) {
	return readPoints("p.csv", source.Decode(strings.NewReader(text)))
}

var savedForms = map[string]string{
	"bare":           "1.5,-2\n0,4.25\n3,1000.5\n",
	"header":         "x,y\n1.5,-2\n0,4.25\n3,1000.5",
	"BOM and CRLF":   "\ufeffX,Y\r\n1.5,-2\r\n0,4.25\r\n3,1000.5\r\n",
	"CR":             "x,y\r1.5,-2\r0,4.25\r3,1000.5\r",
	"CR CR LF":       "x,y\r\r\n1.5,-2\r\r\n0,4.25\r\r\n3,1000.5\r\r\n",
	"decimal commas": "1,5;-2\n0;4,25\n3;1.000,5\n",
	"quoted commas":  "x,y\n\"1,5\",−2\n0,\"4,25\"\n3,\"1000,5\"\n",
	"thousands":      "x,y\n1.5,-2\n0,4.25\n3,\"1,000.5\"\n",
	"tabs":           "\tx\t\ty\n\t1,5\t\t-2\n\t0\t\t4,25\n\t3\t\t1000,5\n",
	"sep line":       "sep=;\nx;y\n1.5;-2\n0;4.25\n3;1000.5\n",
	"padding":        " x , y \n 1.5 ,\t-2\n\n,\n0, \"4.25\"\n3 , 1000.5,,\n,,\n",
	"title":          "Contacts, by run\nSeed,3\n\nx,y\n1.5,-2\n0,4.25\n3,1000.5\n",
	"wide header":    "x,y," + strings.Repeat("z", 2*chunkSize-6) + "\n1.5,-2,a\n0,4.25,b\n3,1000.5,c\n",
	"title alone":    "Contacts\n1.5,-2\n0,4.25\n3,1000.5\n",
	"pandas":         ",x,y\n0,1.5,-2\n4,0,4.25\n7,3,1000.5\n",
	"pandas unnamed": ",0,1\n0,1.5,-2\n1,0,4.25\n2,3,1000.5\n",
	"pandas bare":    "0,1\n1.5,-2.0\n0.0,4.25\n3.0,1000.5\n",
	"R":              "\"x\" \"y\"\n\"1\" 1.5 -2\n\"2\" 0 4.25\n\"3\" 3 1000.5\n",
	"savetxt":        "# x y\n1.5e+00  -2.0e+00\n0.0e+00 4.25e+00\n# more\n3.0e+00 1.0005e+03\n",
	"swapped":        "```csv\ny,x\n-2,1.5\n4.25,0\n1000.5,3\n```\n",
	"labels":         "ID,name,x,y\n1,a b,1.5,-2\n2,c,0,4.25\nID,name,x,y\n3,d,3,1000.5\n",
	"lists":          "p\n\"[1.5, -2]\"\n\"[0.\n 4.25]\"\n\"array([3., 1000.5], dtype=float32)\"\n",
}

func TestSavedFormsAgree(t *testing.T) {
	want := [][]float64{{1.5, -2}, {0, 4.25}, {3, 1000.5}}
	for name, text := range savedForms {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.TrimPrefix(text, "\ufeff"))
		for _, text := range []string{text, wide} {
			if got, err := points(text); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %v, %v", name, got, err)
			}
		}
	}
}

func TestRefusalsNameLineAndCause(t *testing.T) {
	counting := ""
	for i := range 9 {
		counting += fmt.Sprintf("%d,0.5,2\n", i)
	}
	for text, want := range map[string]string{
		"\n \n":                         "p.csv: the file is empty",
		"x,y\n1,2\n(1.5),2\n":           "could be a negative number",
		"x,y\n1,\n2,\n":                 `p.csv:2: column "y": the value is missing`,
		"x,y\n":                         "no rows of numbers",
		"PK\x03\x04":                    "save it as CSV",
		"x,y\n1,2\n3,oops\n4,5\n":       `p.csv:3: column "y": "oops" is not a number`,
		"1,oops\n1,2\n3,4\n":            `p.csv:1: column 2: "oops" is not a number`,
		"x,y\n1,2\n#N/A,2\n4,5\n":       `p.csv:3: column "x": "#N/A" is not a number`,
		"x,y\n1,2\n3\n4,5\n":            `p.csv:3: column "y": the value is missing`,
		"1,2\n3,4,5\n6,7\n":             "p.csv:2: the row has 3 cells",
		"x,y\n1,2\nnan,3\n":             `p.csv:3: column "x": "nan" is not finite`,
		"x;y\n1,234;2\n":                `p.csv:2: column "x": "1,234" could hold`,
		"x;y\n0,5;1.234\n":              `p.csv:2: column "y": "1.234" could hold`,
		"x,y,note\n1,2,a\n3,4,\"b\n5,6": "p.csv:3: extraneous or missing \"",
		"p\n[1 2]\n[1 ... 2]\n[1 2]\n":  "p.csv:3: column \"p\": the array was printed with its middle left out",
		counting:                        "column 1 counts the rows",
		strings.Repeat("1", MaxRow+1):   "p.csv:1: the row is longer than the limit",
	} {
		if _, err := points(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestLinesSurviveChunking(t *testing.T) {
	const rows = 60000
	text := "p,note\r\n" + strings.Repeat("\"[1.5\r\n 2]\",\"say \"\"a\"\"\"\r\n", rows)
	if got, err := points(text); err != nil || len(got) != rows {
		t.Fatalf("got %d points, %v", len(got), err)
	}
	if _, err := points(text + "x,\r\n"); err == nil || !strings.Contains(err.Error(), fmt.Sprintf(":%d:", 2*rows+2)) {
		t.Errorf("got %v", err)
	}
}

func TestShape(t *testing.T) {
	for cell, want := range map[string][]int{
		"3": nil, "np.int64(3)": nil, "[3]": {1}, "(3,)": {1}, "(1, 2)": {2},
		"[[1, 2, 3], [4, 5, 6]]": {2, 3}, "[[1], [2, 3]]": {3}, "tensor([[1., 2.]])": {1, 2},
	} {
		values, err := Notation{}.Numbers(nil, cell)
		if got := Shape(cell, len(values)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v, want %v", cell, got, err, want)
		}
	}
}

func FuzzPoints(f *testing.F) {
	for _, text := range savedForms {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := points(text)
		if err != nil && !strings.HasPrefix(err.Error(), "p.csv:") {
			t.Fatalf("the error names no place: %v", err)
		}
		if err == nil && (len(got) == 0 || len(got[0]) == 0) {
			t.Fatal("neither points nor an error")
		}
	})
}
