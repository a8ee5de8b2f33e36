package worldspec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/sim"
)

const (
	gameHorizon = 1000 // moves, unless HORIZON says otherwise
	// MaxSymbols is the most values other than numbers that one part of a state may hold.
	MaxSymbols = 256
)

// A Game is what an engine has found out about a game, in the form of constants.
type Game struct {
	Start   any
	Arrays  []string // the keys of the state that hold NumPy arrays
	Players []any
	Moves   []any
	Foreign []any // moves that only a model lists
	// Held has, for keys of the state, the symbols that later states hold there, and a number of each type.
	Held map[string][]any
	// Sampled means that trial games found all this, so there may be more.
	Sampled bool
}

// Spec describes the game. Its constants may set HORIZON, and ACTIONS to a number or a list of moves.
func (g *Game) Spec(file string, constants map[string]any) (sim.Spec, error) {
	w := sim.World{Spec: sim.Spec{Horizon: gameHorizon}}
	for _, player := range g.Players {
		w.Players = append(w.Players, Symbol(player))
	}
	slices.SortFunc(w.Players, compareSymbols)
	err := cmp.Or(g.readState(&w.Spec), g.readMoves(&w.Spec, constants["ACTIONS"]))
	switch horizon := constants["HORIZON"]; {
	case err != nil:
	case len(w.Players) > 2:
		err = fmt.Errorf("the game has %d players, and only one or two are supported", len(w.Players))
	case horizon != nil && !parseHorizon(&w.Spec, horizon):
		err = fmt.Errorf("HORIZON must be %s", parsers[0].form)
	default:
		err = cmp.Or(w.Complete(), w.CountChoices())
	}
	if err != nil {
		return w.Spec, fmt.Errorf("%s: %w", file, err)
	}
	return w.Spec, nil
}

// Symbol returns a constant as [sim.Literal] takes it.
func Symbol(value any) any {
	if tuple, ok := value.(Tuple); ok {
		symbols, _ := each(tuple, func(item any) (any, bool) { return Symbol(item), true })
		return symbols
	}
	return value
}

func isSymbol(value any) bool {
	if tuple, ok := value.(Tuple); ok {
		return !slices.ContainsFunc(tuple, func(item any) bool { return !isSymbol(item) })
	}
	return value == nil || is[string](value) || is[int64](value)
}

func compareSymbols(x, y any) int {
	a, _ := number(x)
	b, _ := number(y)
	return cmp.Or(cmp.Compare(a, b), cmp.Compare(sim.Literal(x), sim.Literal(y)))
}

// distinct returns each symbol once, in an order that no engine decides.
func distinct(values []any) []any {
	symbols := Symbol(Tuple(values)).([]any)
	slices.SortFunc(symbols, compareSymbols)
	return slices.CompactFunc(symbols, func(x, y any) bool { return compareSymbols(x, y) == 0 })
}

func (g *Game) readMoves(s *sim.Spec, declared any) error {
	moves, isList := items(declared)
	if count, isCount := declared.(int64); isCount && parseActions(s, declared) {
		if g.Foreign == nil || count > sim.MaxListed {
			return nil
		}
		for move := range count {
			moves, isList = append(moves, move), true
		}
	}
	sampled := g.Sampled && !isList
	if !isList {
		moves = g.Moves
	}
	moves = slices.Concat(moves, g.Foreign)
	if slices.ContainsFunc(moves, func(move any) bool { return !isSymbol(move) }) {
		return errors.New("a move must be an int, a string, or a tuple of those")
	}
	moves = distinct(moves)
	isIndex := func(move any) (int64, bool) { i, ok := move.(int64); return i, ok && i >= 0 && i < sim.MaxListed/2 }
	indices, areIndices := each(moves, isIndex)
	choices := int64(max(1, len(moves)))
	if areIndices && len(moves) > 0 {
		choices = slices.Max(indices) + 1
	}
	if areIndices && sampled {
		choices *= 2 // room for the rare moves, such as a pass
	}
	if choices > sim.MaxListed {
		return fmt.Errorf("the game has more than the limit of %d different moves", sim.MaxListed)
	}
	parseActions(s, choices)
	if !areIndices {
		s.Action.Coding, s.Action.Symbols = sim.Symbolic, moves
	}
	return nil
}

func (g *Game) readState(s *sim.Spec) error {
	start, isDict := g.Start.(Dict)
	keys, intKeys, ok := readKeys(start.Keys)
	if !isDict || !ok || intKeys {
		return errors.New("initial_state() must give a dictionary, with strings as keys")
	}
	parts := make([]sim.Layout, len(keys))
	for i, key := range keys {
		if !hasPlainKeys(start.Values[i]) {
			return fmt.Errorf("state[%q] has a dictionary whose keys are not all strings or all ints; hold a board as a list", key)
		}
		cell := cellLayout(append(leaves(start.Values[i]), g.Held[key]...))
		if len(cell.Symbols) > MaxSymbols {
			return fmt.Errorf("state[%q] takes more than %d values that are not numbers; hold a board as a list", key, MaxSymbols)
		}
		parts[i] = shape(start.Values[i], cell, &s.Start)
		if slices.Contains(g.Arrays, key) && cell.Coding == sim.Plain && parts[i].Form != sim.Scalar {
			parts[i] = asArray(parts[i])
		}
	}
	s.State = sim.Join(sim.Dict, keys, parts...)
	return nil
}

// children returns what a container holds.
func children(value any) ([]any, bool) {
	if dict, ok := value.(Dict); ok {
		return dict.Values, true
	}
	return items(value)
}

func hasPlainKeys(value any) bool {
	if dict, isDict := value.(Dict); isDict {
		if _, _, ok := readKeys(dict.Keys); !ok {
			return false
		}
	}
	inner, _ := children(value)
	return !slices.ContainsFunc(inner, func(child any) bool { return !hasPlainKeys(child) })
}

func leaves(value any) (all []any) {
	inner, ok := children(value)
	if !ok {
		return []any{value}
	}
	for _, child := range inner {
		all = append(all, leaves(child)...)
	}
	return all
}

// cellLayout returns the layout of one component that can hold all these values.
func cellLayout(values []any) sim.Layout {
	l := sim.Layout{Form: sim.Scalar, Kinds: []sim.Kind{sim.Integer}}
	isNumber := func(value any) bool { _, ok := number(value); return ok }
	if slices.ContainsFunc(values, is[float64]) {
		l.Kinds[0] = sim.Float64
	}
	l.Symbols = distinct(slices.DeleteFunc(slices.Clone(values), isNumber))
	switch {
	case len(l.Symbols) > 0 && slices.ContainsFunc(values, isNumber):
		l.Coding = sim.Mixed
	case len(l.Symbols) > 0:
		l.Coding = sim.Symbolic
	case len(values) > 0 && !slices.ContainsFunc(values, func(value any) bool { return !is[bool](value) }):
		l.Coding = sim.Boolean
	}
	return l
}

// shape returns the layout of a value whose components are all like cell, and adds how each starts.
func shape(value any, cell sim.Layout, starts *[]sim.Start) sim.Layout {
	inner, isContainer := children(value)
	if !isContainer {
		x, isNumber := number(value)
		if !isNumber {
			x = float64(cell.Code(slices.IndexFunc(cell.Symbols, func(s any) bool { return compareSymbols(s, value) == 0 })))
		}
		*starts = append(*starts, sim.Start{Range: sim.Range{Low: x, High: x}, Fixed: true})
		return cell
	}
	parts, _ := each(inner, func(child any) (sim.Layout, bool) { return shape(child, cell, starts), true })
	form, keys, intKeys := sim.List, []string(nil), false
	switch value := value.(type) {
	case Tuple:
		form = sim.Tuple
	case Dict:
		form = sim.Dict
		keys, intKeys, _ = readKeys(value.Keys)
	}
	l := sim.Join(form, keys, parts...)
	l.IntKeys = intKeys
	if l.IsLeaf() {
		l.Coding, l.Symbols = cell.Coding, cell.Symbols
	}
	return l
}

func asArray(lists sim.Layout) sim.Layout {
	array := sim.Layout{Form: sim.Array, Kinds: lists.Kinds}
	for ; len(lists.Parts) > 0; lists = lists.Parts[0] {
		array.Shape = append(array.Shape, len(lists.Parts))
	}
	array.Shape = append(array.Shape, lists.Size())
	return array
}
