package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ringfence/ringfence/internal/cli"
)

// A pair is a command that is run at some size, for which # stands, and at ten times that.
// The folder bench/testdata is written as ~.
type pair struct {
	grows   string
	size    int
	command string
}

var pairs = []pair{
	{"state", 400, "gate truth -w ~chain.py:n=# --rollouts 100"},
	{"state", 40, "gate blind -w ~chain.py:n=#"},
	{"state", 40, "reach filled -w ~chain.py:n=# --certificate @chain#.json"},
	{"state", 40, "verify @chain#.json"},
	{"state", 40, "play blind -w ~chain.py:n=# --episodes 8"},
	{"state", 40, "audit blind -w ~chain.py:n=# --planner mppi --episodes 4 --rollouts 500 --report @chain.html"},
	{"state", 40, "sense blind -w ~chain.py:n=#"},
	{"state", 4, "repair ~chain_model.py -w ~chain.py:n=# -o @repaired.py"},
	{"state", 20, "gate truth -w ~chain.py:n=#,noise=0.02 --rollouts 20"},
	{"state", 4, "play ~chain_batch.py -w ~chain.py:n=# --episodes 4"},
	{"state", 40, "gate ~rod.py -w gym:rod_env:Rod:n=# --rollouts 200"},
	{"state", 40, "python3 bench/growth.py world #"},
	{"hidden state", 40, "gate truth -w ~delay.py:n=# --rollouts 100"},
	{"model", 64, "gate @discs#.py -w ring"},
	{"model", 64, "play @discs#.py -w ring --episodes 4"},
	{"model", 6, "reach @discs#.py -w ring"},
	{"bad model", 6000, "gate @elifs#.py -w ring"},
	{"bad model", 12000, "gate @errors#.py -w ring"},
	{"horizon", 80, "gate blind -w ~chain.py:n=4,horizon=#"},
	{"horizon", 80, "reach filled -w ~chain.py:n=4,horizon=#"},
	{"horizon", 80, "audit blind -w ~chain.py:n=4,horizon=# --episodes 4"},
	{"log's rows", 20000, "gate ~rod.py --log @#x4.jsonl"},
	{"log's rows", 20000, "gate ~rod.py --log @#x4.csv"},
	{"log's rows", 20000, "gate ~rod.py --log @#x4.npz"},
	{"log's rows", 20000, "gate ~rod.py --log @#x4.h5"},
	{"log's rows", 20000, "gate ~rod.py --log @#x4.parquet"},
	{"log's rows", 20000, "python3 bench/growth.py log #"},
	{"log's width", 400, "gate ~rod.py --log @200x#.npz"},
}

// timeGrowth prints a table of the pairs. Its times are CPU times, but for that of the Go API.
func timeGrowth(binary, dir string, pattern *regexp.Regexp) error {
	worlds, err := filepath.Abs("bench/testdata")
	if err = errors.Join(err, os.Setenv("PYTHONPATH", worlds), os.Setenv("RINGFENCE_BINARY", binary)); err != nil {
		return err
	}
	fmt.Println("| what grows | command | # | process | in process | memory |\n|---|---|--:|--:|--:|--:|")
	for _, p := range pairs {
		if !pattern.MatchString(p.command) {
			continue
		}
		small, err1 := p.at(p.size, binary, dir)
		large, err2 := p.at(10*p.size, binary, dir)
		row := fmt.Sprintf("%s | %s | %d to %d MB",
			growth(small.cpu, large.cpu), growth(small.inside, large.inside), small.megabytes, large.megabytes)
		if err := cmp.Or(err1, err2); err != nil {
			row = "| | not run: " + strings.Join(strings.Fields(err.Error()), " ")
		}
		fmt.Printf("| %s | `%s` | %d | %s |\n", p.grows, strings.NewReplacer("@", "", "~", "").Replace(p.command), p.size, row)
	}
	return nil
}

func growth(small, large time.Duration) string {
	if small == 0 {
		return ""
	}
	return fmt.Sprintf("%s to %s, %.1f×", seconds(small.Seconds()), seconds(large.Seconds()), large.Seconds()/small.Seconds())
}

type cost struct {
	process
	inside time.Duration
}

func (p pair) at(size int, binary, dir string) (c cost, err error) {
	words := strings.Fields(strings.NewReplacer("#", strconv.Itoa(size), "@", dir+"/", "~", "bench/testdata/").Replace(p.command))
	for _, word := range words {
		if err := generate(word, size); err != nil {
			return c, err
		}
	}
	if words[0] == "python3" {
		return c, c.run(words[0], words[1:])
	}
	err = c.run(binary, words)
	if p.grows == "bad model" && errors.Is(err, errRefused) {
		err = nil
	}
	if err == nil && *other == "" {
		began := time.Now()
		cli.Run(context.Background(), words, io.Discard, io.Discard)
		c.inside = time.Since(began)
	}
	return c, err
}

var logName = regexp.MustCompile(`^(\d+)x(\d+)\.`)

// generate writes the input that a word names, if it names one.
func generate(path string, size int) (err error) {
	var text string
	switch name := filepath.Base(path); {
	case logName.MatchString(name):
		shape := logName.FindStringSubmatch(name)
		if output, err := exec.Command("python3", "bench/growth.py", "write", path, shape[1], shape[2]).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output[max(0, len(output)-80):])
		}
		return nil
	case strings.HasPrefix(name, "discs"):
		text, err = discs(size)
	case strings.HasPrefix(name, "elifs"):
		text = "if a < 0: pass\n" + strings.Repeat("elif a < 1: pass\n", size)
	case strings.HasPrefix(name, "errors"):
		text = strings.Repeat("x = = 1\n", size)
	default:
		return nil
	}
	return errors.Join(err, os.WriteFile(path, []byte(text), 0o600))
}
