package play

import (
	"cmp"
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// In a game for two, an episode is one game against the truth's planner, and its return is a score: 1 for
// a win and one half for a draw. Games 2k and 2k+1 have one seed and opposite sides, and each side's draws
// follow from the seed. So the truth scores exactly one half against itself, and need not be played.

const (
	evenScore = 0.5
	// mostInStep is how many games one worker plays side by side, which no result depends on.
	mostInStep = 128
)

// A game sets a challenger against the truth's planner.
type game struct {
	sim.Path
	side      int // the challenger's
	loser     int // by forfeit
	agents    [2]plan.Agent
	diaries   [2]diary // the challenger's, and the truth's
	simulated int      // moves, by both planners
}

func (g *game) score() float64 {
	lead := g.Return()
	for _, reward := range g.SecondRewards {
		lead -= reward
	}
	if g.Forfeited {
		lead = float64(2*g.loser - 1)
	}
	return evenScore + float64(evenScore*float64(cmp.Compare(lead, 0)*(1-2*g.side)))
}

// seed returns the seed of one side's draws.
func (g *game) seed(side int) uint64 { return g.Seed + uint64(side) }

// playGames fills in the episodes from number first on.
func (t *Trial) playGames(ctx context.Context, first int, episodes []results.Episode) error {
	advance := work.Track(ctx, "play "+string(t.Planner.Traits().Size.Name), len(episodes))
	groups := len(episodes)
	if t.Planner.Traits().Crowd != nil {
		rounds := (len(episodes) + work.Workers()*mostInStep - 1) / (work.Workers() * mostInStep)
		groups = min(groups, rounds*work.Workers())
	}
	return work.Each(ctx, groups, func(group int) error {
		from, to := group*len(episodes)/groups, (group+1)*len(episodes)/groups
		byModel, err := t.challenge(ctx, t.Planner, first+from, to-from, advance)
		if err != nil {
			return err
		}
		atRandom, err := t.challenge(ctx, nil, first+from, to-from, func(int) {})
		checker := gate.NewChecker(t.World.Spec, t.Model, t.Tolerance)
		for i := 0; err == nil && i < to-from; i++ {
			e := &episodes[from+i]
			e.Random, e.Simulated = atRandom[i].score(), byModel[i].simulated+atRandom[i].simulated
			err = t.recordGame(ctx, checker, byModel[i], first+from+i, e)
		}
		return err
	})
}

func (t *Trial) recordGame(ctx context.Context, checker *gate.Checker, g *game, number int, e *results.Episode) error {
	e.Seed, e.Steps, e.Side = g.Seed, len(g.Actions), new(g.side)
	e.Truth, e.Model = evenScore, g.score()
	e.Optimal, e.Questions = !g.diaries[1].doubtful, g.diaries[0].questions
	e.Illegal = g.Forfeited && g.loser == g.side
	if number < t.Imagine {
		e.Paths = []sim.Path{g.Path}
	}
	crashes := &crashCounter{world: t.World, model: t.Model}
	if err := crashes.confirm(ctx, g.diaries[0].crashed); err != nil {
		return err
	}
	found, err := inspect(ctx, t.World, checker, &g.Path, nil)
	e.Contacts, e.Touched, e.FirstContact, e.Lead = len(found.contacts), found.contacts, found.first, found.lead
	e.Crashes, e.FirstCrash, e.UnknownMoves = crashes.count, crashes.first, found.unknown
	numberCases(e, number)
	return err
}

// challenge plays n games in step, from number first on. A nil challenger moves at random.
func (t *Trial) challenge(ctx context.Context, challenger plan.Planner, first, n int, ended func(int)) ([]*game, error) {
	games, planners := make([]*game, n), [2]plan.Planner{challenger, t.Reference}
	for i := range games {
		g := &game{side: (first + i) % 2}
		games[i], g.Seed = g, t.Seed+Stride*uint64((first+i)/2)
		starts, err := rollout.Starts(ctx, t.World, make([]random.Stream, 1), g.Seed)
		if err != nil {
			return nil, err
		}
		g.Start = starts[0]
		for who, planner := range planners {
			if planner == nil || planner.Traits().Crowd != nil {
				continue
			}
			seed := g.seed(g.side ^ who)
			episode := &plan.Episode{Spec: t.World.Spec, Seed: seed, Stream: *random.New(seed)}
			if g.agents[who], err = planner.Begin(ctx, episode, nil); err != nil {
				return nil, err
			}
			defer g.agents[who].End()
		}
	}
	b := t.World.NewBatch(n)
	// The planners take turns, so that each decides for nearly all the games at once.
	for live, who := slices.Clone(games), 0; len(live) > 0; who = 1 - who {
		if err := t.moveAll(ctx, b, who, planners[who], live); err != nil {
			return nil, err
		}
		before := len(live)
		live = slices.DeleteFunc(live, func(g *game) bool { return g.Ended() || len(g.Actions) == t.World.Horizon })
		ended(before - len(live))
	}
	return games, nil
}

// list gives each game a lane, with its legal moves.
func (t *Trial) list(ctx context.Context, b *sim.Batch, games []*game) error {
	b.Resize(len(games))
	for lane, g := range games {
		b.SetState(lane, g.Before(len(g.Actions)))
	}
	return rollout.List(ctx, t.World, b)
}

// moveAll makes a move in each game where it is this planner's turn. It is the challenger if who is 0.
func (t *Trial) moveAll(ctx context.Context, b *sim.Batch, who int, planner plan.Planner, live []*game) error {
	if err := t.list(ctx, b, live); err != nil {
		return err
	}
	var games []*game
	for lane, g := range live {
		if isChallengers := int(b.Legal.Mover[lane]) == g.side; isChallengers == (who == 0) {
			games = append(games, g)
		}
	}
	if len(games) == 0 {
		return nil
	}
	if err := t.list(ctx, b, games); err != nil {
		return err
	}
	if err := chooseMoves(ctx, b, games, who, planner); err != nil {
		return err
	}
	for lane, g := range games {
		if action := b.Action[0][lane]; !b.Legal.Has(lane, int(action)) {
			g.Forfeited, g.loser = true, int(b.Legal.Mover[lane])
			b.Action[0][lane] = rollout.Substitute(&b.Legal, lane, action)
		}
	}
	if err := rollout.Advance(ctx, t.World, b); err != nil {
		return err
	}
	for lane, g := range games {
		if !g.Forfeited {
			g.Record(b, lane)
		}
	}
	return nil
}

// chooseMoves sets the action in each listed lane.
func chooseMoves(ctx context.Context, b *sim.Batch, games []*game, who int, planner plan.Planner) error {
	if planner == nil {
		for lane, g := range games {
			dice := sim.DiceOf(sim.NoiseOf(g.seed(g.side ^ who)).After(len(g.Actions)))
			b.Action[0][lane] = float64(b.Legal.Nth(lane, dice.Below(b.Legal.Count(lane))))
		}
		return nil
	}
	turns := make([]plan.Turn, len(games))
	for lane, g := range games {
		turns[lane] = plan.Turn{Seed: g.seed(g.side ^ who), Sofar: &g.Path}
	}
	decisions, err := make([]plan.Decision, 1), error(nil)
	if crowd := planner.Traits().Crowd; crowd != nil {
		decisions, err = crowd.DecideAll(ctx, turns)
	} else { // its games are played one at a time
		decisions[0], err = ask(ctx, games[0].agents[who], &games[0].Path)
	}
	if err != nil {
		return err
	}
	for lane, d := range decisions {
		g := games[lane]
		b.Action[0][lane] = d.Plan.At(0)[0][0]
		g.simulated += d.Simulated
		g.diaries[who].note(&g.Path, d)
	}
	return nil
}

// Paired returns the play with each pair of games as one episode, since only the pairs are independent.
// A last game without its partner is left out, unless it is the only one. Other play is returned as it is.
func Paired(p results.Play) results.Play {
	if p.Games == nil || p.Episodes < 2 {
		return p
	}
	pairs := make([]results.Episode, p.Episodes/2)
	for i := range pairs {
		a, b := p.PerEpisode[2*i], p.PerEpisode[2*i+1]
		random := (a.Random + b.Random) / 2
		pairs[i].Returns = results.Returns{Truth: evenScore, Model: (a.Model + b.Model) / 2, Random: random, Floor: random}
		pairs[i].UnknownMoves = a.UnknownMoves || b.UnknownMoves
	}
	p.Episodes, p.PerEpisode = len(pairs), pairs
	return p
}

// summariseGames counts the results, and sets the estimates of a summary whose episodes are games.
func summariseGames(r *results.Play) {
	r.Games = &results.Games{}
	for _, e := range r.PerEpisode {
		switch {
		case e.Model > evenScore:
			r.Games.Wins++
		case e.Model < evenScore:
			r.Games.Losses++
		default:
			r.Games.Draws++
		}
	}
	gaps := GapsOf(Paired(*r).PerEpisode)
	cost, value := stats.Mean(gaps.Model, Tail), evenScore-r.Returns.Model
	r.Cost = &results.Estimate{Value: value, Low: max(-evenScore, min(value, cost.Low)), High: min(evenScore, max(value, cost.High))}
	r.Loss, r.Competent = share(gaps.Model, gaps.Floor), Beats(gaps.Floor)
}
