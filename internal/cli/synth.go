package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/mend/synth"
	"github.com/ringfence/ringfence/results"
)

var protocols = []string{"default", "paper"}

type synthFlags struct {
	*target
	options        ringfence.SynthOptions
	spec, protocol string
	temperature    float64
}

func (in *invocation) synthCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "synth --world WORLD --llm LLM -o FILE",
		Short: "Have a language model write a model, refine it, and judge it on unseen rollouts",
		Long: `Have a language model write a model of the world, and refine it on its failures. The best version
is written to FILE, and judged by a held-out gate and an audit.

Keys come from OPENAI_API_KEY or AZURE_OPENAI_API_KEY. Run the same command again to resume.
Exit status: 0 if the result is accepted, 1 if not, 2 for bad input or a provider's failure.`,
		Example: `  ringfence synth --world cart --llm openai:gpt-5.4 -o cart_model.py
  ringfence synth --world ring --llm openai:qwen3-coder --base-url http://localhost:11434/v1 --repair -o ring_model.py`,
		Args: cobra.NoArgs,
	}
	f := addSynthFlags(cmd)
	needs(cmd, "world", "llm")
	reads(cmd, "spec")
	writes(cmd, "output")
	writes(cmd, "transcript", "llm") // a replay may add to its own transcript
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return f.complete(cmd) }
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		f.options.OnVersion = func(v *results.Version) { in.remark(cmd, turnName(v)+": "+standing(v)) }
		return f.withWorld(cmd.Context(), func(w *ringfence.World) error {
			r, err := ringfence.Synth(cmd.Context(), w, f.options)
			if err != nil {
				return err
			}
			in.answer(r.Accepted)
			return in.print(r, func(p *page) { p.synth(r) })
		})
	}
	return cmd
}

func addSynthFlags(cmd *cobra.Command) *synthFlags {
	f, flags := &synthFlags{}, cmd.Flags()
	o := &f.options
	f.target = addTarget(cmd, &o.Seed, &o.Tolerance)
	flags.StringVar(&o.LLM, "llm", "", "openai:MODEL, azure:DEPLOYMENT, cmd:COMMAND or replay:FILE")
	flags.StringVarP(&o.Output, "output", "o", "", "where to write the model")
	flags.StringVar(&f.spec, "spec", "", "a text file that describes the world (default: the world's own SPEC)")
	flags.BoolVar(&o.WithMode, "with-mode", false, "also tell the language model the world's hidden rule (its MODE_SPEC)")
	flags.BoolVar(&o.Anonymous, "anonymous", false, "withhold a Gymnasium environment's id, documentation and spaces")
	flags.StringVar((*string)(&o.Guidance), "guidance", "default", "default, region, topology or flipped")
	flags.StringVar(&f.protocol, "protocol", "default", "default, or paper to refine and accept on the training gate alone")
	flags.BoolVar(&o.Repair, "repair", false, "try to repair each version that is wrong")
	o.Refinements = flags.Int("refinements", ringfence.DefaultRefinements, "the most times to ask for a better version")
	flags.Var(&count{&o.Rollouts, ringfence.MaxRollouts}, "rollouts",
		"random rollouts in the training gate (default 1000; 40 for the paper's protocol)")
	flags.Var(&count{&o.HeldOutRollouts, ringfence.MaxRollouts}, "held-out",
		"random rollouts in the held-out gate (default 10000; 40 for the paper's protocol)")
	flags.Var(&count{&o.TokenBudget, 1 << 50}, "token-budget", "tokens, in and out, at which to stop (default 500000)")
	flags.StringVar(&o.Transcript, "transcript", "",
		"where to record the exchanges (default: beside the model, as NAME.transcript.jsonl)")
	flags.BoolVar(&o.Fresh, "fresh", false, "ask again, even where the transcript holds a reply")
	flags.StringVar(&o.Provider.BaseURL, "base-url", "",
		"the server's address (default: OPENAI_BASE_URL or AZURE_OPENAI_ENDPOINT)")
	flags.StringVar(&o.Provider.KeyEnv, "key-env", "", "the name of the environment variable that holds the key")
	flags.Float64Var(&f.temperature, "temperature", 0, "the sampling temperature (default: none is sent)")
	flags.Var(&count{&o.Provider.MaxTokens, 1 << 30}, "max-tokens", "the most tokens in one reply (default: no limit is sent)")
	flags.DurationVar(&o.Provider.Timeout, "llm-timeout", 0, "how long one reply may take (default 30m)")
	suggest(cmd, "guidance", synth.Guidances)
	suggest(cmd, "protocol", protocols)
	return f
}

// complete turns the flags that are not options themselves into options.
func (f *synthFlags) complete(cmd *cobra.Command) error {
	o := &f.options
	if o.Output == "" {
		return errors.New("say where to write the model with -o FILE")
	}
	o.Paper = f.protocol == "paper"
	if !slices.Contains(protocols, f.protocol) {
		return source.Unknown("protocol", f.protocol, protocols)
	}
	if cmd.Flags().Changed("temperature") {
		o.Provider.Temperature = &f.temperature
	}
	beside := o.Output
	if info, err := os.Stat(beside); err == nil && !info.Mode().IsRegular() || strings.HasPrefix(beside, "/dev/") {
		beside = "model" // a device has no folder of its own
	}
	o.Transcript = cmp.Or(o.Transcript, strings.TrimSuffix(beside, ".py")+".transcript.jsonl")
	if f.spec == "" {
		return nil
	}
	spec, err := source.Read(f.spec)
	if o.Spec = strings.ReplaceAll(spec.Text, "\r\n", "\n"); err == nil && strings.TrimSpace(o.Spec) == "" {
		return fmt.Errorf("%s: the file is empty", f.spec)
	}
	return err
}

func (p *page) synth(r *ringfence.SynthResult) {
	p.line("%s", synthHeadline(r))
	p.line("")
	for _, v := range r.Turns {
		p.line("%s\t%s%s", turnName(v), standing(v), phrase.When(v == r.Kept, " (kept)"))
	}
	for _, edit := range r.Kept.Fitted {
		p.line("fitted\tline %d: %s", edit.Line, edit.What)
	}
	if r.Stopped != results.Clean {
		p.line("stopped\tthe %s ran out", r.Stopped)
	}
	if r.Gate != nil {
		p.line("training gate\t%s", gateLine(r.Gate))
		p.line("held-out gate\t%s", gateLine(r.HeldOut))
		p.engine(r.Gate.Subject)
	}
	if r.Audit != nil {
		p.line("audit\t%s: %s", r.Audit.Verdict, r.Audit.Summary)
	}
	if r.Play != nil {
		p.line("play cost\t%s", cost(r.Play.Cost))
	}
	p.spent(r.Spent)
	p.line("model\t%s", r.Output)
	p.line("transcript\t%s", r.Transcript)
	if r.Audit != nil && r.Audit.Error != nil {
		p.counterexample("For example", &r.Audit.Error.Case)
	}
}

// remark says how work is going, at once, and wherever standard error leads.
func (in *invocation) remark(cmd *cobra.Command, text string) {
	if in.events != nil {
		in.events.progress(text, 0, 0)
		return
	}
	fmt.Fprintln(cmd.ErrOrStderr(), printable(text))
}

func turnName(v *results.Version) string {
	return fmt.Sprintf("turn %d%s%s", v.Turn, phrase.When(v.Fitted != nil, ", fitted"), phrase.When(v.Repaired, ", repaired"))
}

func synthHeadline(r *ringfence.SynthResult) string {
	switch {
	case r.Accepted && !r.HeldOutPassed:
		return "accepted by the paper's protocol, but wrong: the model fails the held-out gate"
	case r.Accepted && r.Audit == nil:
		return "accepted by the paper's protocol, which rare errors pass"
	case r.Accepted:
		return "accepted: the model passes the training gate, the held-out gate and the audit"
	case r.Gate == nil:
		return "rejected: the model does not run"
	case !r.Passed:
		return "rejected: the model fails the training gate"
	case !r.HeldOutPassed:
		return "rejected: the model passes the training gate, but fails the held-out gate"
	}
	return "rejected: the model passes both gates, but a planner or the search found it wrong"
}

func standing(v *results.Version) string {
	switch {
	case v.Error != "":
		return v.Error
	case v.Counterexamples > 0:
		return phrase.Count(*v.Failures, "failure") + ", and " + phrase.Count(v.Counterexamples, "error") +
			" found by planning and search"
	}
	return phrase.Count(*v.Failures, "failure")
}

func gateLine(g *ringfence.GateResult) string {
	if g.Passed {
		return "passed " + phrase.Count(g.Rollouts, "rollout")
	}
	return fmt.Sprintf("failed %s of %s", phrase.Number(g.FailingRollouts), phrase.Count(g.Rollouts, "rollout"))
}

func (p *page) spent(s results.Spent) {
	p.line("tokens\t%s in and %s out%s; %s", phrase.Number(s.Tokens.Prompt), phrase.Number(s.Tokens.Reply),
		phrase.When(s.Tokens.Estimated, " (estimated)"), phrase.Count(s.Requests, "request"))
	if s.Reused > 0 {
		p.line("resumed\t%s came from the transcript; --fresh would ask again", phrase.Count(s.Reused, "answer"))
	}
	if s.Unusable > 0 {
		p.line("provider\t%s came empty, cut off or refused, and had to be asked for again", phrase.Count(s.Unusable, "answer"))
	}
	if s.Clipped > 0 {
		p.line("warning\tby its own count, the server seems to have cut %s short; "+
			"give it a larger context window, and use --fresh", phrase.Count(s.Clipped, "prompt"))
	}
}
