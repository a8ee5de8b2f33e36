package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/confine"
	"github.com/ringfence/ringfence/internal/study/campaign"
)

var errIsInput = errors.New("it is an input of this command")

// An output is a file that a command was asked to write.
type output struct {
	flag, path string
	updates    []string    // the parameters that may name the same file
	existing   os.FileInfo // nil unless there is a regular file to lose
}

// protectInputs makes a command refuse an output that cannot be written, or that would destroy an
// input. What the arguments name is checked before any work, and what Python reads as it does so.
func protectInputs(cmd *cobra.Command) {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		outputs, inputs := files(cmd, args)
		ctx, refuse := context.WithCancelCause(cmd.Context())
		defer refuse(nil)
		for i, o := range outputs {
			if err := o.check(inputs, outputs[:i]); err != nil {
				return err
			}
			if o.existing != nil {
				ctx = source.Watch(ctx, func(a source.Access) {
					if a.Kind == source.Opened && o.isNeededBy(a.Path) {
						refuse(fmt.Errorf("cannot write %s: %w, which the model or the world imports or reads",
							o.path, errIsInput))
					}
				})
			}
		}
		cmd.SetContext(ctx)
		err := run(cmd, args)
		if refusal := context.Cause(ctx); errors.Is(refusal, errIsInput) {
			return refusal
		}
		return err
	}
}

// files returns a command's outputs, and by parameter all that could be the path of an input.
func files(cmd *cobra.Command, args []string) (outputs []output, inputs map[string][]string) {
	inputs = map[string][]string{modelParameter: args}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		value := flag.Value.String()
		updates, isOutput := flag.Annotations[writesKey]
		list, isList := flag.Value.(pflag.SliceValue)
		switch {
		case isOutput && value != "":
			o := output{flag: flag.Name, path: value, updates: updates}
			if info, err := os.Stat(value); err == nil && info.Mode().IsRegular() {
				o.existing = info
			}
			outputs = append(outputs, o)
		case flag.Changed && isList:
			inputs[flag.Name] = list.GetSlice()
		case flag.Changed:
			inputs[flag.Name] = campaign.Paths(flag.Name, value)
		}
	})
	return outputs, inputs
}

func (o output) is(path string) bool {
	info, _ := os.Stat(path) // after an error, SameFile is false
	return os.SameFile(o.existing, info)
}

// isNeededBy reports whether the output is an input, or a module beside it that it names in an
// import statement, which this run may never reach.
func (o output) isNeededBy(input string) bool {
	if o.existing == nil || o.is(input) {
		return o.existing != nil
	}
	if info, err := os.Stat(input); err != nil || !info.Mode().IsRegular() || filepath.Ext(input) != ".py" {
		return false
	}
	f, _ := source.Read(input) // loading it reports any failure
	for _, statement := range importStatement.FindAllStringSubmatch(f.Text, -1) {
		for module := range strings.SplitSeq(statement[1]+statement[2], ",") {
			name, _, _ := strings.Cut(strings.TrimSpace(module), " ")
			if o.is(filepath.Join(filepath.Dir(realPath(input)), strings.ReplaceAll(name, ".", "/")+".py")) {
				return true
			}
		}
	}
	return false
}

var importStatement = regexp.MustCompile(`(?m)(?:^|[:;])[ \t]*(?:from ([\w.]+) import|import ([\w., ]+))`)

func (o output) check(inputs map[string][]string, others []output) error {
	for parameter, paths := range inputs {
		if !slices.Contains(o.updates, parameter) && slices.ContainsFunc(paths, o.isNeededBy) {
			return fmt.Errorf("cannot write %s: %w", o.path, errIsInput)
		}
	}
	// A module may be imported only on a path that this run does not take.
	if target := realPath(o.path); o.existing != nil && o.flag != modelOutput && confine.IsModuleOrWeights(target) {
		return fmt.Errorf("cannot write %s: it is a module or holds weights, and may be an input; give --%s another file",
			o.path, o.flag)
	}
	for _, other := range others {
		if o.is(other.path) || realPath(o.path) == realPath(other.path) && realPath(o.path) != os.DevNull {
			return fmt.Errorf("--%s and --%s need a file each", other.flag, o.flag)
		}
	}
	return source.CheckWritable(o.path)
}

// realPath spells a path without links, as far as it exists.
func realPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	folder, name := filepath.Split(path)
	if !filepath.IsAbs(folder) {
		current, _ := os.Getwd() // without one, no relative path can be written
		folder = current + "/" + folder
	}
	if target, err := filepath.EvalSymlinks(folder); err == nil {
		folder = target
	}
	return filepath.Join(folder, name)
}
