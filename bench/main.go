// Command bench times every feature of ringfence, on small and large inputs, beside its peers.
//
// Run it from the top of the repository, on a Linux machine with GNU time that is otherwise idle:
//
//	go run ./bench [-run REGEXP] [-jax PYTHON] [-game FILE]
//	go run ./bench -growth [-run REGEXP] [-binary FILE]
//
// Each case runs as a whole process, and inside this one, where it is the Go API's time with no
// start-up. A figure is the best of a few runs. A ratio is the peer's time over the whole process's.
//
// With -growth it instead runs each of some jobs once at a size, and once at ten times that.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ringfence/ringfence/internal/cli"
)

var (
	only   = flag.String("run", "", "time only the cases whose command matches this")
	jax    = flag.String("jax", "", "a Python with JAX, to time it on the same work")
	game   = flag.String("game", "worlds/army.py", "the program for army that tree search is timed on")
	grow   = flag.Bool("growth", false, "time how the work grows with the input")
	other  = flag.String("binary", "", "with -growth, a build to time in place of this one")
	corpus = flag.String("corpus", "", "a JSON Lines file of programs (code, world), to audit the longest")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	pattern, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "ringfence")
	if output, err := exec.Command("go", "build", "-o", binary, "./cmd/ringfence").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	if *grow {
		return timeGrowth(cmp.Or(*other, binary), dir, pattern)
	}
	all, err := cases(dir)
	if err != nil {
		return err
	}
	fmt.Println("| command | process | in process | memory | peer |\n|---|--:|--:|--:|---|")
	for _, c := range all {
		if pattern.MatchString(c.command) {
			row, err := c.time(binary, dir)
			if err != nil {
				row = "| | | not run: " + strings.Join(strings.Fields(err.Error()), " ")
			}
			fmt.Printf("| `%s` | %s |\n", strings.ReplaceAll(c.command, "@", ""), row)
		}
	}
	return nil
}

func (c benchmark) time(binary, dir string) (string, error) {
	words := func(command string) []string { return strings.Fields(strings.ReplaceAll(command, "@", dir+"/")) }
	args := append(words(c.command), "--json")
	var whole, peer process
	forget := func() error { return os.RemoveAll(filepath.Join(dir, "results")) }
	outside, err := best(func() error { return errors.Join(forget(), whole.run(binary, args)) })
	if err != nil {
		return "", err
	}
	here, _ := os.Getwd()
	defer os.Chdir(here) //nolint:errcheck // a campaign moves to its own folder
	inside, err := best(func() error {
		return errors.Join(forget(), ran(cli.Run(context.Background(), args, io.Discard, io.Discard), nil))
	})
	row := fmt.Sprintf("%s | %s | %d MB | ", seconds(outside), seconds(inside), whole.megabytes)
	switch {
	case err != nil:
	case c.jax != "" && *jax != "":
		err = peer.run(*jax, words("bench/jax_play.py "+c.jax))
		var ours struct {
			Returns struct{ Truth, Model float64 }
		}
		var theirs struct{ Truth, Model, Seconds float64 }
		err = errors.Join(err, json.Unmarshal(whole.output, &ours), json.Unmarshal(peer.output, &theirs))
		if err == nil && max(math.Abs(ours.Returns.Truth-theirs.Truth), math.Abs(ours.Returns.Model-theirs.Model)) > 1e-6 {
			err = fmt.Errorf("the peer did other work: it gave %+v, and we %+v", theirs, ours)
		}
		row += fmt.Sprintf("JAX %s, %.1f×", seconds(theirs.Seconds), theirs.Seconds/outside)
	case c.ripser != "":
		var theirs float64
		theirs, err = best(func() error { return peer.run("ripser", words("--format point-cloud --dim 1 "+c.ripser)) })
		row += fmt.Sprintf("Ripser %s and %d MB, %.1f×", seconds(theirs), peer.megabytes, theirs/outside)
	case c.uct != "":
		var ours struct {
			Moves float64 `json:"simulated_moves"`
		}
		var theirs float64
		err = peer.run("python3", words("bench/plain_uct.py "+c.uct))
		err = errors.Join(err, json.Unmarshal(whole.output, &ours), json.Unmarshal(peer.output, &theirs))
		row += fmt.Sprintf("plain Python %.0f ns a move, %.2f× on each core", 1e9*theirs, theirs*ours.Moves/whole.cpu.Seconds())
	}
	return row, err
}

// best returns the least time of up to ten runs, or of as many as fit in two seconds.
func best(job func() error) (float64, error) {
	least, first := math.Inf(1), time.Now()
	for i := 0; i < 10 && time.Since(first) < 2*time.Second; i++ {
		began := time.Now()
		if err := job(); err != nil {
			return 0, err
		}
		least = min(least, time.Since(began).Seconds())
	}
	return least, nil
}

type process struct {
	output    []byte
	megabytes int
	cpu       time.Duration
}

// run goes through GNU time, since a direct child would inherit this process's own peak of memory.
func (p *process) run(program string, args []string) error {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("time", append([]string{"--quiet", "--format=\n%M", program}, args...)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	words := strings.Fields(stderr.String())
	kilobytes, err := strconv.Atoi(words[len(words)-1])
	p.output, p.megabytes = stdout.Bytes(), kilobytes>>10
	p.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return errors.Join(err, ran(cmd.ProcessState.ExitCode(), stderr.Bytes()))
}

// ran accepts any answer, a negative one too.
func ran(status int, stderr []byte) error {
	switch status {
	case 0, 1, 3:
		return nil
	case 2:
		return fmt.Errorf("%w: %s", errRefused, stderr)
	}
	return fmt.Errorf("status %d: %s", status, stderr)
}

var errRefused = errors.New("status 2")

func seconds(s float64) string {
	if s < 1 {
		return fmt.Sprintf("%.3g ms", 1000*s)
	}
	return fmt.Sprintf("%.3g s", s)
}
