package campaign

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/results"
)

// A reading is one cell's value of a field, with its own interval if it has one.
type reading struct {
	results.Estimate
	// A rarity is a share of so many rollouts, from this seed up. A yes or no is a share of one.
	trials, seed float64
	isRarity     bool
	isCost       bool // which may be negative
}

// read returns a field of a result, if that is a number, an estimate, or true or false.
func read(result []byte, path string) (r reading, ok bool) {
	field := lookup(result, path)
	r.isCost = strings.HasSuffix(path, "cost") || strings.HasSuffix(path, "loss")
	switch {
	case field.IsBool():
		r.Value, r.trials = field.Float(), 1
		return r, true
	case field.IsObject():
		ok = field.Get("value").Type == gjson.Number && json.Unmarshal([]byte(field.Raw), &r.Estimate) == nil
	default:
		r.Estimate, ok = results.Estimate{Value: field.Num, Low: field.Num, High: field.Num}, field.Type == gjson.Number
	}
	if gate, isRarity := strings.CutSuffix(path, "rarity"); isRarity {
		seed := lookup(result, gate+"seed")
		r.trials, r.seed, r.isRarity = lookup(result, gate+"rollouts").Num, seed.Num, seed.Type == gjson.Number
	}
	return r, ok
}

// A pool holds the cells that differ only in their seed.
type pool struct {
	readings []reading
	crashed  bool
}

func (p *pool) estimate() results.Estimate {
	first := p.readings[0]
	if first.trials > 0 {
		return p.share()
	}
	if len(p.readings) == 1 {
		return first.Estimate
	}
	var values []float64
	widest := first.Estimate
	for _, r := range p.readings {
		values = append(values, r.Value)
		widest.Low, widest.High = min(widest.Low, r.Low), max(widest.High, r.High)
	}
	if slices.Min(values) == slices.Max(values) { // which does not make it certain
		return widest
	}
	mean := stats.Mean(values, play.Tail)
	if widest.Low >= 0 && !first.isCost { // such as a count
		mean.Low = max(mean.Low, 0)
	}
	return mean
}

// share pools the counts. Gates whose seeds lie close have rollouts in common, which narrow the interval only once.
func (p *pool) share() results.Estimate {
	slices.SortFunc(p.readings, func(a, b reading) int { return cmp.Compare(a.seed, b.seed) })
	var hits, trials, distinct, end float64
	for _, r := range p.readings {
		hits, trials = hits+math.Round(r.Value*r.trials), trials+r.trials
		distinct += r.trials
		if r.isRarity {
			distinct -= min(r.trials, max(0, end-r.seed))
			end = max(end, r.seed+r.trials)
		}
	}
	share := hits / trials
	pooled := stats.Wilson(int(math.Round(share*distinct)), int(distinct))
	return results.Estimate{Value: share, Low: min(pooled.Low, share), High: max(pooled.High, share)}
}
