package compile

import (
	"reflect"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/convention"
	"github.com/ringfence/ringfence/internal/python/worldspec"
	"github.com/ringfence/ringfence/sim"
)

const moverKey = "current_player"

// game returns the code that gives (next, reward, done), and in a game for two the second reward.
func (t *transition) game() func() tuple {
	apply, name := t.role("apply")
	over, returns, rewards := t.ofState("over"), t.ofState("returns"), t.ofState("rewards")
	if apply == nil || t.ofState("legal") == nil || orElse(over, t.ofState("mover")) == nil || orElse(returns, rewards) == nil {
		t.reject(nil, convention.NotAGame)
	}
	t.take(name, apply, "state", "action")
	t.listing = true
	move := func(state tuple) value {
		next := t.afterMove(state, func(next value) value { return t.nextState(next) }).(tuple)
		done := t.isOver(next)
		paid := t.flow.Branch(t.Or(done, t.Graph.Bool(returns == nil)), func() value {
			all := t.ask(orElse(returns, rewards), t.pack(t.State, next))
			return tupleOf(t.Players, func(player any) value { return t.reward(t.index(all, t.symbol(player))) })
		}, func() value { return slices.Repeat(tuple{t.float(0)}, len(t.Players)) }).(tuple)
		return append(tuple{next, paid[0], boolean(done)}, paid[1:]...)
	}
	return func() tuple { return t.forMove(move, t.endsByMover()).(tuple) }
}

func (t *transition) isOver(state tuple) *graph.Node {
	if over := t.ofState("over"); over != nil {
		return t.truth(t.ask(over, t.pack(t.State, state)))
	}
	return t.itemsEqual(t.mover(state), t.int(convention.TerminalPlayer))
}

// endsByMover reports whether the ending is a long test that differs between the players, as a search for a move is.
func (t *transition) endsByMover() (does bool) {
	const long = 1000 // nodes
	part, j := t.moverPart()
	if part == nil {
		return false
	}
	defer func(spent int) { t.steps = spent }(t.steps)
	t.whileListing(func(state tuple) value { return boolean(t.isOver(state)) }, func(done value) {
		nodes := graph.Sorted(done.(num).Node)
		does = len(nodes) > long && slices.Contains(nodes, t.Graph.Input(j))
	})
	return does
}

// forMove runs body on the state, and by mover if so asked, or if a move needs the legal actions.
func (t *transition) forMove(body func(state tuple) value, byMover bool) value {
	used := t.mentionedBy(slices.Concat(convention.Game["apply"], convention.Game["over"], convention.Game["mover"]))
	if _, legal := t.role("legal"); byMover || used[legal] {
		return t.byMover(t.state, body)
	}
	return body(t.state)
}

// afterMove calls apply_action, and returns what read makes of the result. A move with a string in it
// is parsed by the source, so each one is applied on a path of its own.
func (t *transition) afterMove(state tuple, read func(next value) value) value {
	apply, _ := t.role("apply")
	return t.split(func() value {
		action := t.action
		if strings.Contains(sim.Literal(t.Action.Symbols), `"`) {
			action = tuple{t.int(t.bisect(action[0].(num), 0, t.Choices-1))}
		}
		return read(t.ask(apply, t.pack(t.State, state), t.pack(t.Action, action)))
	})
}

func (t *transition) mover(state tuple) value {
	if mover := t.ofState("mover"); mover != nil {
		return t.ask(mover, t.pack(t.State, state))
	}
	return t.index(t.pack(t.State, state), moverKey)
}

// moverIndex is [sim.Listing.Mover].
func (t *transition) moverIndex(state tuple) num {
	if t.Players == nil {
		return t.int(0)
	}
	mover, index := t.mover(state), t.int(-1)
	for i, player := range t.Players {
		index = t.Select(t.itemsEqual(mover, t.symbol(player)), t.int(i), index)
	}
	return index
}

// A survey finds out what a game's players and moves are, and what its states can hold.
type survey struct {
	*transition
	worldspec.Game
	constants map[string]any
}

// gameSpec describes a game from its source alone. It widens the description until that covers
// all that the source can make of a state that it covers.
func (m *machine) gameSpec(constants map[string]any, foreign []any) sim.Spec {
	const rounds = 12
	s := &survey{transition: &transition{machine: m}, constants: constants}
	s.Held, s.Foreign = map[string][]any{}, foreign
	s.begin()
	spec := s.describe()
	for range rounds {
		s.findPlayers()
		s.findMoves()
		s.findHeld()
		before := spec.State
		if spec = s.describe(); reflect.DeepEqual(spec.State, before) {
			return spec
		}
	}
	panic(m.refusal("a state that keeps taking new values"))
}

func (s *survey) begin() {
	start, name := s.role("start")
	if start == nil {
		s.reject(nil, convention.NotAGame)
	}
	s.setUp(func() {
		state := s.ask(s.take(name, start))
		s.Start = s.export("initial_state()", state)
		if d, ok := state.(*dict); ok {
			for _, entry := range s.entries(d) {
				if key, ok := entry.(tuple)[0].(string); ok && is[*array](entry.(tuple)[1]) {
					s.Arrays = append(s.Arrays, key)
				}
			}
		}
	})
	s.phase, s.boards, s.listing = stepping, true, true
}

// describe returns the spec that follows from what is known so far, and adopts its signature.
func (s *survey) describe() sim.Spec {
	spec, err := s.Spec(s.file, s.constants)
	if err != nil {
		s.Refuse("%v", err) // this may be more than any real game meets, so trial games decide
	}
	s.Signature, s.steps = spec.Signature, 0
	if s.Players != nil {
		s.game()
	}
	return spec
}

func (s *survey) findPlayers() {
	pay := orElse(s.ofState("returns"), s.ofState("rewards"))
	if pay == nil {
		s.reject(nil, convention.NotAGame)
	}
	s.flow.Aside(func() {
		result := s.ask(pay, s.pack(s.State, s.inputs(s.State, 0)))
		s.do(func() {
			var players value
			switch v := s.pick(result).(type) {
			case *dict:
				players = &view{v, "keys"}
			case tuple, *list, *array:
				players = &interval{s.int(0), s.length(v), 1}
			default:
				return
			}
			if found := s.exportAll("a player", players); len(found) > len(s.Players) {
				s.Players = found
			}
		})
	})
	if s.Players == nil {
		s.Refuse("returns that name no player")
	}
	s.describe()
}

func (s *survey) findMoves() {
	if declared := s.constants["ACTIONS"]; is[int64](declared) || is[[]any](declared) || is[worldspec.Tuple](declared) {
		return
	}
	s.Moves = nil
	s.whileListing(func(state tuple) value {
		for _, item := range s.moves(state) {
			s.Moves = append(s.Moves, s.possible(item.value)...)
		}
		return none{}
	}, func(value) {})
	s.describe()
}

func (s *survey) findHeld() {
	s.flow.Aside(func() {
		s.state, s.action = s.inputs(s.State, 0), s.inputs(s.Action, s.State.Size())
		holdAll := func(next value) value { //nolint:unparam // afterMove sets its type
			for i, key := range s.State.Keys {
				s.hold(key, s.State.Parts[i], s.index(next, key))
			}
			return none{}
		}
		s.forMove(func(state tuple) value { return s.afterMove(state, holdAll) }, false)
	})
}

// hold notes what a value, under a key of the state, puts in the components of its layout.
func (s *survey) hold(key string, l sim.Layout, v value) {
	if l.Form != sim.Scalar {
		s.do(func() {
			if l.IsLeaf() {
				items := s.items(v)
				if l.Form == sim.Array {
					items = s.exactly(l.Size(), v, key)
				} else if len(items) != l.Size() {
					s.Refuse("a list in the state that may change its length")
				}
				for _, item := range items {
					s.hold(key, sim.Layout{Form: sim.Scalar}, item)
				}
				return
			}
			for i, part := range s.parts(l, plain(s.snapshot(v)), key) {
				s.hold(key, l.Parts[i], part)
			}
		})
		return
	}
	for _, o := range s.options(v) {
		var examples []any
		switch x := plain(o.value).(type) {
		case none, string:
			examples = s.possible(x)
		case num:
			examples = []any{s.export(key, s.Const(x.Kind.Python(), 0))}
		default:
			if !isMove(o.value) {
				s.Refuse("a %s where the first state has a single value", typeName(x))
			}
			examples = s.possible(x) // as for the last move
		}
		for _, example := range examples {
			s.Spend(len(s.Held[key]) / 8)
			if !slices.ContainsFunc(s.Held[key], func(held any) bool { return reflect.DeepEqual(held, example) }) {
				s.Held[key] = append(s.Held[key], example)
			}
		}
	}
}
