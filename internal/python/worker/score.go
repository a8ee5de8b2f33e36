package worker

import (
	"context"
	"math"
	"time"

	"github.com/ringfence/ringfence/sim"
)

// Grain returns how many steps of this cost are worth a message to another worker.
func Grain(cost time.Duration) int { return int(max(1, 500*time.Microsecond/cost)) }

// Score has each distinct candidate scored once, by an ask that sends some of them to a worker,
// one after another in a body, and returns a body with their scores. A world follows those with the
// number of steps after which it truncated each, or 0.
func (p *Pool) Score(ctx context.Context, plans *sim.Plans, cost time.Duration, scores []float64,
	ask func(ctx context.Context, p *Process, n int, candidates []byte) ([]byte, error)) error {
	if plans.N == 0 || plans.Steps() == 0 {
		clear(scores[:plans.N])
		return nil
	}
	size := 8 * len(plans.Action)
	distinct, seen, place := make([]byte, 0, plans.N*size), make(map[string]int, plans.N), make([]int, plans.N)
	for i := range plans.N {
		longer := AppendLane(distinct, plans.Action, i)
		k, known := seen[string(longer[len(distinct):])]
		if !known {
			k = len(seen)
			seen[string(longer[len(distinct):])], distinct = k, longer
		}
		place[i] = k
	}
	results, truncated := make([]float64, len(seen)), make([]int, len(seen))
	grain := max(1, Grain(cost)/plans.Steps())
	err := p.Spread(ctx, len(seen), grain, func(ctx context.Context, process *Process, from, to int) error {
		body, err := ask(ctx, process, to-from, distinct[from*size:to*size])
		if err != nil {
			return err
		}
		scores, steps := body, []byte(nil)
		if len(body) == 16*(to-from) {
			scores, steps = body[:len(body)/2], body[len(body)/2:]
		}
		if len(scores) != 8*(to-from) {
			return process.Garbled()
		}
		for i := range len(steps) / 8 {
			truncated[from+i] = int(Float(steps, i))
		}
		for k := from; k < to; k++ {
			if results[k] = Float(scores, k-from); math.IsInf(results[k], 0) {
				results[k] = math.NaN()
			}
		}
		return nil
	})
	for i, k := range place {
		scores[i] = results[k]
		if truncated[k] > 0 && plans.Truncated != nil {
			plans.Truncated[i] = truncated[k]
		}
	}
	return err
}
