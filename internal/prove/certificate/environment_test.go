package certificate_test

import (
	"encoding/json"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/prove/certificate"
	"github.com/ringfence/ringfence/sim"
)

func certifyMountainCar(t *testing.T) []byte {
	t.Helper()
	testenv.Python(t, "gymnasium")
	w, err := ringfence.OpenWorld(t.Context(), "gym:MountainCar-v0", ringfence.LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	m, err := w.OpenModel(t.Context(), filepath.Join(testenv.Root(t), "examples", "gym", "mountaincar.py"))
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	r, err := ringfence.Reach(t.Context(), w, m, ringfence.ReachOptions{Budget: 100})
	if err != nil || r.Proof == nil {
		t.Fatal(err, r)
	}
	data, err := r.Certificate()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestCertificateOfAnEnvironment(t *testing.T) {
	data := certifyMountainCar(t)
	t.Setenv("PATH", "") // there is no Python to run
	isValid := func(edit func(*certificate.Certificate)) bool {
		var c certificate.Certificate
		if err := json.Unmarshal(data, &c); err != nil {
			t.Fatal(err)
		}
		edit(&c)
		c.World.SHA256, c.Model.SHA256 = c.World.Hash(), c.Model.Hash()
		edited, err := c.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		v, err := certificate.Verify(t.Context(), edited)
		return err == nil && v.Valid
	}
	if !isValid(func(*certificate.Certificate) {}) {
		t.Fatal("the certificate is not valid")
	}
	for name, edit := range map[string]func(*certificate.Certificate){
		"a tighter tolerance": func(c *certificate.Certificate) { c.Tolerance = sim.Tolerance{Abs: []float64{1e-8}} },
		"no tolerance":        func(c *certificate.Certificate) { c.Tolerance = sim.Tolerance{} },
		"the reals":           func(c *certificate.Certificate) { c.Equality, c.Tolerance = ringfence.Reals, sim.Tolerance{} },
		"no ties":             func(c *certificate.Certificate) { c.Unrounded = true },
		"no invariant":        func(c *certificate.Certificate) { c.Invariant.Clauses = nil },
		"the truth":           func(c *certificate.Certificate) { c.IsTruth = true },
		"other gravity":       func(c *certificate.Certificate) { c.World.Text = strings.ReplaceAll(c.World.Text, "0.0025", "0.00251") },
		"a strict goal":       func(c *certificate.Certificate) { c.Model.Text = strings.ReplaceAll(c.Model.Text, ">= GOAL", "> GOAL") },
	} {
		if isValid(edit) {
			t.Errorf("it is still valid with %s", name)
		}
	}

	// A damaged description may be valid or not, but must not crash the check.
	r, token := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`\[[\d,]*\]|:\d+|"type":"[\w.]+"`)
	replacements := map[byte][]string{
		'[': {"[]", "[-1]", "[0,0,0]", "[99999]"},
		':': {":0", ":-2", ":7", ":99999"},
		'"': {`"type":"class"`, `"type":"function"`, `"type":"array"`, `"type":"dict"`, `"type":"method"`, `"type":"instance"`},
	}
	for range 200 {
		isValid(func(c *certificate.Certificate) {
			text := c.World.Text
			places := token.FindAllStringIndex(text, -1)
			at := places[r.IntN(len(places))]
			options := replacements[text[at[0]]]
			c.World.Text = text[:at[0]] + options[r.IntN(len(options))] + text[at[1]:]
			c.Equality = "" // so that only the compiler is at work
		})
	}
}
