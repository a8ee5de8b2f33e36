package campaign

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"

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
func read(result any, path string) (r reading, ok bool) {
	field, _ := lookup(result, path)
	r.isCost = strings.HasSuffix(path, "cost") || strings.HasSuffix(path, "loss")
	switch field := field.(type) {
	case bool:
		if field {
			r.Value = 1
		}
		r.trials = 1
		return r, true
	case map[string]any:
		data, _ := json.Marshal(field) // it came from JSON
		_, ok = asNumber(field["value"])
		ok = ok && json.Unmarshal(data, &r.Estimate) == nil
	default:
		r.Value, ok = asNumber(field)
		r.Low, r.High = r.Value, r.Value
	}
	if gate, isRarity := strings.CutSuffix(path, "rarity"); isRarity {
		rollouts, _ := lookup(result, gate+"rollouts")
		seed, _ := lookup(result, gate+"seed")
		r.trials, _ = asNumber(rollouts)
		r.seed, r.isRarity = asNumber(seed)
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
