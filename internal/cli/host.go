package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/source"
)

// host lets a campaign run commands in this process, and checks its parameters by their own flags.
// It holds the outputs of each command, which every cell asks for.
type host map[string]map[string]string

// findCommand returns a fresh command, whose flags are free to set.
func findCommand(name string) (*cobra.Command, error) {
	commands := lists.Keep((&invocation{}).rootCommand().Commands(), func(cmd *cobra.Command) bool { return cmd.Name() != "run" })
	names := lists.Map(commands, (*cobra.Command).Name)
	if i := slices.Index(names, name); i >= 0 {
		return commands[i], nil
	}
	return nil, source.Unknown("command", name, names)
}

func (host) CheckCommand(command string, parameters []string) error {
	cmd, err := findCommand(command)
	if err != nil {
		return err
	}
	given := func(name string) bool { return slices.Contains(parameters, name) }
	for need := range strings.FieldsSeq(cmd.Annotations[needsKey]) {
		if choices := strings.Split(need, "|"); !slices.ContainsFunc(choices, given) {
			return fmt.Errorf("%s needs a value for %s", command, strings.Join(choices, " or "))
		}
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
	case parameter == modelParameter && !strings.Contains(cmd.Annotations[needsKey], modelParameter):
		return nil // it stands for whatever argument the command takes
	case parameter == modelParameter:
		return checkInput(value)
	case flag == nil:
		names := []string{modelParameter, "knobs", "plot"}
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		return source.Unknown("parameter of "+command, parameter, names)
	case parameter == "world" && !strings.HasPrefix(value, "gym:"): // an environment may need the cell's own --python
		return checkWorld(ctx, value)
	}
	_, isInput := flag.Annotations[readsKey]
	choices := flag.Annotations[choicesKey]
	if isInput && choices == nil {
		return checkInput(value)
	}
	for word := range strings.SplitSeq(value, ",") {
		if isInput && ringfence.IsPlannerFile(word) {
			if err := checkInput(word); err != nil {
				return err
			}
		} else if choices != nil && !slices.Contains(choices, word) {
			return source.Unknown(parameter, word, choices)
		}
	}
	return flag.Value.Set(value)
}

func checkInput(path string) error {
	if slices.Contains(ringfence.WorldModels, path) {
		return nil
	}
	_, err := os.Stat(path)
	return err
}

func (h host) Outputs(command string) map[string]string { return h[command] }

func newHost() host {
	h := host{}
	for _, cmd := range (&invocation{}).rootCommand().Commands() {
		outputs := map[string]string{}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if _, isOutput := flag.Annotations[writesKey]; isOutput && flag.Name == modelOutput {
				outputs[flag.Name] = "model.py"
			} else if isOutput {
				outputs[flag.Name] = ""
			}
		})
		h[cmd.Name()] = outputs
	}
	return h
}

func (host) Run(ctx context.Context, args []string) ([]byte, int) {
	var output bytes.Buffer
	status := Run(ctx, args, &output, io.Discard)
	return output.Bytes(), status
}
