package synth

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/mend/llm"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

const system = "You write simulators in Python. " +
	"Answer with one fenced block of Python that holds a complete module, and nothing else. " +
	"The module is deterministic, keeps nothing between calls, and does no input or output."

// A writer words the prompts for one world.
type writer struct {
	spec      sim.Spec
	text      string // what the user, or the world's author, says of it
	tolerance sim.Tolerance
	paper     bool
}

const (
	requestFirst = "Write the module."
	requestAgain = "Write the whole module again, corrected."
	// Random rollouts meet few errors, and language models answer those with round numbers or a list.
	advice = "The module will be judged on many transitions that you have not seen. Find the rule behind the data: " +
		"a test for particular states will fail there. Work its constants out from the numbers, which need not be round."
)

func (w writer) contract() string {
	text := fmt.Sprintf(`# Task
Model an environment with these functions. Import nothing but math, unless you must.

    def step(state, action):  # returns the next state, in the form of the state
    def reward(next_state):   # or reward(state, action, next_state), if it needs them
    def terminal(state):      # only if some states end an episode

The state is %s. The action is %s.
Each number of the next state, and the reward, must be right to within %s.`,
		describe(w.spec.State, w.spec.Names, nil), describe(w.spec.Action, nil, w.spec.Actions), w.tolerance)
	if w.spec.Players != nil {
		text = w.gameTask()
	} else if w.spec.Lister != nil {
		text += listingContract
	}
	if w.text != "" {
		text += "\n\n# Description\n" + w.text
	}
	return text
}

func describe(l sim.Layout, names []string, ranges []sim.Range) string {
	if !l.IsLeaf() {
		words := make([]string, l.Size())
		for j, kind := range l.Kinds {
			words[j] = pythonType(kind)
			if ranges != nil {
				words[j] += fmt.Sprintf(" from %s to %s", number(ranges[j].Low, kind), number(ranges[j].High, kind))
			}
		}
		return "of the form " + l.Display(words) + ", where a list may be a NumPy array"
	}
	kind := pythonType(l.Kinds...)
	text := "one " + kind
	switch l.Form {
	case sim.List:
		text = fmt.Sprintf("a list of %d %ss", l.Size(), kind)
	case sim.Tuple:
		text = fmt.Sprintf("a tuple of %d %ss", l.Size(), kind)
	case sim.Array:
		text = fmt.Sprintf("a NumPy array of %ss, of shape %s", kind, strings.ReplaceAll(fmt.Sprint(l.Shape), " ", ", "))
	}
	if names != nil {
		text += " (" + strings.Join(names, ", ") + ")"
	}
	for j, r := range ranges {
		text += fmt.Sprintf(", from %s to %s", number(r.Low, l.Kinds[j]), number(r.High, l.Kinds[j]))
	}
	return text
}

// pythonType names the type that holds numbers of all these kinds.
func pythonType(kinds ...sim.Kind) string {
	if slices.ContainsFunc(kinds, func(k sim.Kind) bool { return k != sim.Integer }) {
		return "float"
	}
	return "int"
}

// transitions lists true ones under a heading, or gives nothing if there are none.
func (w writer) transitions(heading string, cases []results.Case) string {
	if len(cases) == 0 {
		return ""
	}
	lines := lists.Map(cases, func(c results.Case) string { return w.input(c) + " -> " + w.outcome(c.Expected) })
	return heading + "\n" + strings.Join(lines, "\n")
}

func (w writer) input(c results.Case) string {
	if w.spec.Players != nil {
		return "state " + w.spec.State.Format(c.State) + ", action " + w.spec.FormatAction(c.Action)
	}
	return "state " + value(c.State, w.spec.State) + ", action " + value(c.Action, w.spec.Action)
}

func (w writer) outcome(o results.Outcome) string {
	next := value(o.Next, w.spec.State)
	if w.spec.Players != nil {
		next = w.spec.State.Format(o.Next)
	}
	text := "next state " + next + ", reward " + number(o.Reward, sim.Float64)
	if o.SecondReward != nil {
		text += " and " + number(*o.SecondReward, sim.Float64)
	}
	if o.Done {
		text += ", terminal"
	}
	return text
}

// failures lists wrong transitions under a heading, or gives nothing if there are none.
func (w writer) failures(heading string, cases []results.Case) string {
	if len(cases) == 0 {
		return ""
	}
	lines := []string{heading}
	for _, c := range cases {
		lines = append(lines, w.input(c))
		if c.Legal != nil {
			lines = append(lines, "  in this state your module "+shorten(c.Legal.String()))
			continue
		}
		if c.Expected.Next != nil {
			lines = append(lines, "  real:  "+w.outcome(c.Expected))
		}
		if c.Got == nil {
			lines = append(lines, "  yours: "+shorten(c.Error))
		} else if c.Kind == results.Termination && !w.paper {
			lines = append(lines, "  yours: the same, but "+phrase.When(!c.Got.Done, "not ")+"terminal")
		} else {
			lines = append(lines, fmt.Sprintf("  yours: %s (off by %.3g)", w.outcome(*c.Got), distance(c.Expected, *c.Got)))
		}
	}
	return strings.Join(lines, "\n")
}

func distance(a, b results.Outcome) float64 {
	return max(math.Abs(a.Reward-b.Reward), linear.MaxAbs(linear.Minus(a.Next, b.Next)))
}

// shorten keeps a program's own words, such as an exception's, from filling the prompt.
func shorten(text string) string {
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(text), " "))
}

func listing(code string) string {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += fence
	}
	return "# Your module\n" + fence + "python\n" + code + fence
}

// value writes a vector as Python would, with every digit.
func value(v []float64, l sim.Layout) string {
	words := lists.Make(len(v), func(j int) string { return number(v[j], l.Kinds[j]) })
	if l.Form == sim.Scalar || !l.IsLeaf() {
		return l.Display(words)
	}
	return "[" + strings.Join(words, ", ") + "]"
}

func number(v float64, kind sim.Kind) string {
	if v != math.Trunc(v) || math.Abs(v) >= 1e16 {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	if kind == sim.Integer {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'f', 1, 64)
}

// prompt asks for the first version, or for a better one than last.
func (l *Loop) prompt(examples []results.Case, last *version) llm.Prompt {
	w := writer{l.World.Spec, l.Spec, l.Gate.Tolerance, l.Paper}
	sections := []string{w.contract()}
	if last == nil || !l.Paper {
		sections = append(sections, w.transitions("# Transitions of the real environment", examples), l.legal)
	}
	request := requestFirst
	if last != nil {
		earlier, wrong := l.feedback(w, examples, last)
		sections, request = append(sections, earlier, listing(last.Code), wrong), requestAgain
	}
	if l.Guidance != results.DefaultGuidance {
		sections = append(sections, regionGuidance)
	}
	sections = append(sections, l.outline)
	if !l.Paper {
		sections = append(sections, advice)
	}
	kept := lists.Keep(lists.Map(append(sections, request), strings.TrimSpace), func(section string) bool { return section != "" })
	p := llm.Prompt{System: system, User: strings.Join(kept, "\n\n")}
	if sim.TraitsOf(l.World.Model).Draws && !l.Paper {
		p.System = strings.Replace(system, "is deterministic", "draws from Python's random wherever the environment is random", 1)
	}
	return p
}
