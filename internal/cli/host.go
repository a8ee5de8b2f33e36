package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/source"
)

// host lets a campaign run commands in this process, and checks its parameters by their own flags.
type host struct{}

// The flags that name files to read, and files to write.
var (
	inputFlags  = []string{"model", "base", "log", "points", "spec", "load-memory"}
	outputFlags = []string{"output", "report", "certificate", "transcript", "save-memory"}
)

// findCommand returns a fresh command, whose flags are free to set.
func findCommand(name string) (*cobra.Command, error) {
	var names []string
	for _, cmd := range (&invocation{}).rootCommand().Commands() {
		if cmd.Name() == "run" {
			continue
		}
		if names = append(names, cmd.Name()); cmd.Name() == name {
			return cmd, nil
		}
	}
	return nil, source.Unknown("command", name, names)
}

func (host) CheckCommand(command string, parameters []string) error {
	cmd, err := findCommand(command)
	if err != nil {
		return err
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(parameters, name) })
	}
	switch {
	case strings.Contains(cmd.Use, " MODEL") && !has("model", "points"):
		return fmt.Errorf("%s needs a model", command)
	case cmd.Flags().Lookup("world") != nil && !has("world", "log", "points"):
		return fmt.Errorf("%s needs a world", command)
	case cmd.Flags().Lookup("llm") != nil && !has("llm"):
		return fmt.Errorf("%s needs an llm", command)
	}
	return nil
}

func (host) CheckValue(ctx context.Context, command, parameter, value string) error {
	cmd, err := findCommand(command)
	if err != nil {
		return err
	}
	flag := cmd.Flags().Lookup(parameter)
	switch {
	case parameter == "model" && !strings.Contains(cmd.Use, " MODEL"):
		return nil // it stands for whatever argument the command takes
	case parameter != "model" && flag == nil:
		names := []string{"model", "knobs", "plot"}
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		return source.Unknown("parameter of "+command, parameter, names)
	case parameter == "world" && !strings.HasPrefix(value, "gym:"): // an environment may need the cell's own --python
		return (&target{world: value}).withWorld(ctx, func(*ringfence.World) error { return nil })
	case slices.Contains(inputFlags, parameter):
		if _, err := os.Stat(value); err != nil && !slices.Contains(ringfence.WorldModels, value) {
			return err
		}
		return nil
	}
	for word := range strings.SplitSeq(value, ",") {
		if choices := flag.Annotations[choicesKey]; choices != nil && !slices.Contains(choices, word) {
			return source.Unknown(parameter, word, choices)
		}
	}
	return flag.Value.Set(value)
}

var outputsByCommand sync.Map

func (host) Outputs(command string) map[string]string {
	if known, ok := outputsByCommand.Load(command); ok {
		return known.(map[string]string)
	}
	outputs := map[string]string{}
	if cmd, err := findCommand(command); err == nil {
		for _, name := range outputFlags {
			if cmd.Flags().Lookup(name) != nil {
				outputs[name] = map[string]string{"output": "model.py"}[name]
			}
		}
	}
	outputsByCommand.Store(command, outputs)
	return outputs
}

func (host) Run(ctx context.Context, args []string) ([]byte, int) {
	var output bytes.Buffer
	status := Run(ctx, args, &output, io.Discard)
	return output.Bytes(), status
}
