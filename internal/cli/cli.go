// Package cli is the ringfence command: flags in, and text or JSON out, over the root package's API.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/sim"
)

// The exit statuses.
const (
	statusOK           = 0
	statusNegative     = 1
	statusError        = 2
	statusInconclusive = 3
	statusInterrupted  = 130
)

const maxWorkers = 1024

// Main runs the process's own command line, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	if len(os.Args) > 1 && os.Args[1] == "--events" {
		followCaller(stop)
	}
	bar := &progressBar{began: time.Now()}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		ctx = ringfence.WithProgress(ctx, bar.show)
	}
	return Run(ctx, os.Args[1:], clearingWriter{bar, os.Stdout}, clearingWriter{bar, os.Stderr})
}

// An invocation is one run of the command. Runs share nothing, so they may be concurrent.
type invocation struct {
	stdout  io.Writer
	json    bool
	events  *eventStream // nil without --events
	workers int
	status  int
}

// Run executes one command line, and returns its exit status.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	in := &invocation{stdout: stdout}
	root := in.rootCommand()
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		offerCompletions(root)
	}
	root.SetArgs(append([]string{}, args...)) // nil would mean os.Args
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := work.Guard(func() error { return root.ExecuteContext(ctx) })
	if err == nil {
		return in.status
	}
	message, outcome, status := strings.Join(strings.Fields(err.Error()), " "), "error", statusError
	switch {
	case ctx.Err() != nil:
		message, outcome, status = "interrupted", "interrupted", statusInterrupted
	case errors.Is(err, sim.ErrTimeout):
		outcome = "timeout"
	}
	fmt.Fprintln(stderr, "ringfence:", printable(message))
	if in.json {
		_ = in.print(map[string]string{"outcome": outcome, "error": message}, func(*page) {}) // the status says it too
	}
	return status
}

func (in *invocation) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "ringfence",
		Short: "Find where a world model is wrong, whether anything can get there, and what it costs a planner",
		Example: `  ringfence audit blind --world ring
  ringfence audit model.py --world gym:MountainCar-v0 --report audit.html`,
		Version:       ringfence.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("workers") {
				runtime.GOMAXPROCS(in.workers)
			}
			if in.events != nil {
				cmd.SetContext(ringfence.WithProgress(cmd.Context(), in.events.progress))
			}
			return nil
		},
	}
	root.PersistentFlags().BoolVar(&in.json, "json", false, "print one JSON object")
	root.PersistentFlags().Var(&count{&in.workers, maxWorkers}, "workers", "how many jobs run at once (default: one per core)")
	in.addEvents(root.PersistentFlags())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedName() == "log" {
			return fmt.Errorf("%s needs a simulator, as play cost does; with only a log, use `ringfence gate MODEL --log FILE`",
				cmd.Name())
		}
		return err
	})
	root.AddCommand(
		in.auditCommand(),
		in.gateCommand(),
		in.playCommand(),
		in.reachCommand(),
		in.replayCommand(),
		in.verifyCommand(),
		in.senseCommand(),
		in.synthCommand(),
		in.repairCommand(),
		in.worldsCommand(),
		in.runCommand(),
		in.reproduceCommand(),
		in.initCommand(),
	)
	for _, cmd := range root.Commands() {
		protectInputs(cmd)
	}
	return root
}

// print writes a result: as JSON under --json, or else as the text that describe gives.
func (in *invocation) print(result any, describe func(*page)) error {
	var text strings.Builder
	if !in.json || in.events != nil {
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		describe(&page{table})
		_ = table.Flush() // a builder does not fail
	}
	return in.printText(result, text.String())
}

func (in *invocation) printText(result any, text string) error {
	switch {
	case in.events != nil:
		return in.events.finish(result, text)
	case in.json:
		encoder := json.NewEncoder(in.stdout)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(result)
	}
	_, err := io.WriteString(in.stdout, text)
	return err
}

// answer sets the status of a command that says yes or no.
func (in *invocation) answer(yes bool) {
	if !yes {
		in.status = statusNegative
	}
}
