package compile_test

import (
	"errors"
	"testing"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/internal/python/compile/compiletest"
)

func TestListsOfGamesMeanWhatTheyDoInCPython(t *testing.T) {
	cases := append(readCases(t, "lists.txt"), readCases(t, "python.txt")...)
	var files []source.File
	for _, c := range cases {
		files = append(files, c.File)
	}
	inputs := compiletest.Inputs(*firstSeed, 2, 60)
	want := compiletest.CPython(t, files, inputs)
	for i, row := range inputs {
		inputs[i] = append(append(row[:2:2], make([]float64, caseSize-2)...), row[2])
	}
	refused := 0
	for i, c := range cases {
		p, err := compile.ProgramAsInGames(c.File, compiletest.Signature(caseSize))
		if errors.As(err, new(*compile.Unsupported)) {
			t.Log(c.body, err)
			refused++
			continue
		} else if err == nil {
			_, err = compiletest.Compare(p, inputs, want[i], 1e-6)
		}
		if err != nil {
			t.Errorf("%s\n%v", c.body, err)
		}
	}
	if refused > len(cases)/50 {
		t.Errorf("%d of %d cases were left to CPython", refused, len(cases))
	}
}
