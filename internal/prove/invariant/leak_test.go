package invariant

import (
	"flag"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/engine/random"
)

var (
	leakSeeds   = flag.Uint64("leaks", 1, "how many random worlds to plant leaks in")
	wholeCorpus = flag.Bool("corpus", false, "prove every program of the corpus's full arm, not one for each world")
)

// Each world is first proved without a leak, so that only the leak can be what stops the proof.
// The leaks are too small for sampling to see.
func TestPlantedLeaksAreNeverProved(t *testing.T) {
	for seed := range *leakSeeds {
		r := random.New(seed)
		gain, drag, bearing := r.Uniform(2, 4), r.Uniform(0.25, 0.6), r.Uniform(-math.Pi, math.Pi)
		stride, inner := 0.1*gain/drag, r.Uniform(1.5, 3)
		outer, tiny := inner+stride*r.Uniform(1.1, 1.6), math.Pow(10, r.Uniform(-11, -5))
		cx, cy := (outer+5)*math.Cos(bearing), (outer+5)*math.Sin(bearing)
		dx, dy := fmt.Sprintf("(x - %v)", cx), fmt.Sprintf("(y - %v)", cy)
		distance := fmt.Sprintf([]string{"math.hypot(%s, %s)", "math.sqrt(%s ** 2 + %s ** 2)", "max(abs%s, abs%s)"}[r.Below(3)], dx, dy)
		band := fmt.Sprintf("%v <= %s <= %v", inner, distance, outer)
		solid := fmt.Sprintf("%s <= %v", distance, outer)
		spot := fmt.Sprintf("if math.hypot(x2 - %v, y2 - %v) < %v:\n    ", -cx/2, -cy/2, tiny)
		base := plane{velocity: strings.NewReplacer("3.0", fmt.Sprint(gain), "0.3", fmt.Sprint(drag)).Replace(heading)}
		with := func(extra string) plane {
			p := base
			p.extra = extra
			return p
		}
		hairline := fmt.Sprintf(" and not abs%s < %v", dy, tiny)
		neck := fmt.Sprintf(" and not (abs%s < %v and %s > %v)", dy, tiny, distance, inner+stride*0.3)
		teleporter, booster := with(spot+fmt.Sprintf("return [%v, %v, 0.0, 0.0]", cx, cy)), with(spot+"vx, vy = 50 * vx, 50 * vy")
		name := func(leak string) string { return fmt.Sprint("seed ", seed, " ", leak) }
		expect(t, []pair{
			{name("sealed"), base.blocking(band), base.blocking(solid), "bits gauge"},
			{name("hairline"), base.blocking(band + hairline), base.blocking(solid + hairline), "unknown"},
			{name("neck"), base.blocking(band + neck), base.blocking(solid + neck), "unknown"},
			{name("teleporter"), teleporter.blocking(band), teleporter.blocking(solid), "unknown"},
			{name("booster"), booster.blocking(band), booster.blocking(solid), "unknown"},
			{name("raise"), base.blocking(band), with(spot + "raise ValueError").blocking(solid), "unknown"},
			{name("raise in the world"), with(spot + "raise ValueError").blocking(band), base.blocking(solid), "unknown"},
			{name("nan"), base.blocking(band), with(spot + "vx = math.nan").blocking(solid), "unknown"},
			{name("nudge"), base.blocking(band), with(spot + "vx += 1e-11").blocking(solid), "unknown"},
		})
	}
}

// Language models wrote these programs from the whole rule, so each is exact.
func TestCorpus(t *testing.T) {
	var pairs []pair
	taken := map[string]int{}
	for _, a := range testenv.Corpus(t) {
		if strings.Contains(a.ID, "/full/") && (*wholeCorpus || taken[a.World] == 0) {
			taken[a.World]++
			pairs = append(pairs, pair{a.ID, builtIn(t, a.World), a.Code, "bits exact"})
		}
	}
	if len(pairs) == 0 {
		t.Fatal("the corpus has no program of the full arm")
	}
	expect(t, pairs)
}
