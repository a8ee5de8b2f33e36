package logs

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/internal/base/maths"
)

// A precision says how a column was rounded when it was printed: to so many decimal places, or to
// so many significant digits. The zero value means that it was not.
type precision struct{ places, digits int }

const (
	fullDigits = 8  // that a float32 commonly has, when it is printed in full
	allDigits  = 17 // of a float64
)

// findPrecision judges the first rows of a text log. It returns nil if nothing was rounded.
func (l *Log) findPrecision() []precision {
	s := l.schema
	if !l.traits.text || len(l.pages) == 0 || l.encoding.oneHot[state] {
		return nil
	}
	const sampledRows = 128
	rows := l.pages[0].values[:min(len(l.pages[0].values), sampledRows*s.width())]
	var all []precision
	var sure []bool
	for _, r := range []role{state, action, reward} {
		for j := range s.size(r) {
			var values []float64
			for row := range slices.Chunk(rows, s.width()) {
				values = append(values, s.of(row, r)[j])
				if r == state && s.has(next) {
					values = append(values, s.of(row, next)[j])
				}
			}
			p, rounded := precisionOf(values)
			if r != action || j < l.Signature.Action.Size() {
				all, sure = append(all, p), append(sure, rounded)
			}
		}
	}
	// A column with too few values to tell was rounded if another was, to the same place.
	places := map[int]bool{}
	for j, p := range all {
		places[p.places] = places[p.places] || sure[j]
	}
	for j, p := range all {
		if !places[p.places] {
			all[j] = precision{}
		}
	}
	if !slices.Contains(sure, true) {
		return nil
	}
	return all
}

// precisionOf returns the precision of a column, and whether that looks like rounding. Short
// numbers such as 0.5 and 0.25 are more likely exact: rounded ones end in any digit.
func precisionOf(values []float64) (p precision, rounded bool) {
	slices.Sort(values)
	var each []precision
	var lastDigits uint
	for _, v := range slices.Compact(values) {
		if v == math.Trunc(v) || math.IsNaN(v) {
			continue
		}
		mantissa, exponent, _ := strings.Cut(shortest(math.Abs(v)), "e")
		power, _ := strconv.Atoi(exponent) // it was printed just now
		digits := max(len(mantissa)-1, 1)
		each = append(each, precision{digits - 1 - power, digits})
		lastDigits |= 1 << (mantissa[len(mantissa)-1] - '0')
		p.digits = max(p.digits, digits)
	}
	if each == nil {
		return precision{}, false
	}
	// The median, since PyTorch prints some rows in scientific notation, with more places.
	slices.SortFunc(each, func(a, b precision) int { return a.places - b.places })
	p.places = each[len(each)/2].places
	inFull := func(q precision) bool { return q.digits >= fullDigits && q.places > min(p.places, 6) }
	if slices.ContainsFunc(each, inFull) {
		return precision{}, false
	}
	variety := bits.OnesCount(lastDigits)
	rounded = p.places >= 4 && variety >= 2 || (p.places >= 2 || p.digits >= 4) && variety >= 7
	// Where small numbers have no more places than large ones, it is the places that were fixed.
	small := func(q precision) bool { return q.places == p.places && q.digits < p.digits }
	if each[len(each)-1].places == p.places && slices.ContainsFunc(each, small) {
		p.digits = allDigits
	}
	return p, rounded
}

// shortest prints v in scientific notation, without the digits that a float32 would have added.
func shortest(v float64) string {
	switch short := literal.Digits(v, 5); {
	case math.Abs(short-v) <= noise(v):
		return strconv.FormatFloat(short, 'e', -1, 64)
	case float64(float32(v)) == v:
		return strconv.FormatFloat(v, 'e', -1, 32)
	}
	return strconv.FormatFloat(v, 'e', -1, 64)
}

// noise is how far a rounded number moves if it is stored as a float32, and then printed to the ten
// places of pandas's JSON.
func noise(v float64) float64 { return float64(0x1p-23*math.Abs(v)) + 5e-11 }

// radius returns half a unit in the last place of v, or 0 if v has more digits than the column.
func (p precision) radius(v float64) float64 {
	if p == (precision{}) {
		return 0
	}
	significant := 0.0
	if v != 0 {
		significant = math.Pow10(int(math.Floor(maths.Log10(math.Abs(v))+1e-9)) + 1 - p.digits)
	}
	for _, unit := range [...]float64{max(math.Pow10(-p.places), significant), significant} {
		if math.Abs(math.Remainder(v, unit)) <= noise(v) {
			return unit / 2
		}
	}
	return 0
}

// Rounded reports whether the log was printed to few digits.
func (l *Log) Rounded() bool { return l.precision != nil }

// Places returns the fewest decimal places of any rounded column.
func (l *Log) Places() (fewest int) {
	for _, p := range l.precision {
		if p.places > 0 && (fewest == 0 || p.places < fewest) {
			fewest = p.places
		}
	}
	return fewest
}

// Radius returns how far the truth may lie from the value v, which a block holds in component j.
// The components are those of the state, then the action's, then the reward.
func (l *Log) Radius(j int, v float64) float64 {
	if j >= len(l.precision) {
		return 0
	}
	if k := j - l.Signature.State.Size(); k >= 0 && k < len(l.bounds) {
		scale := (l.bounds[k].High - l.bounds[k].Low) / 2
		return scale * l.precision[j].radius((v-l.bounds[k].Low)/scale-1)
	}
	return l.precision[j].radius(v)
}
