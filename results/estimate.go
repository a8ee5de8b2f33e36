package results

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
)

// An Estimate is a sampled value with its interval, at 95% unless its source says otherwise.
// A side that the sample does not bound is infinite, and null in JSON.
type Estimate struct{ Value, Low, High float64 }

type estimateJSON struct {
	Value float64  `json:"value"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
}

// MarshalJSON writes {value, low, high}.
func (e Estimate) MarshalJSON() ([]byte, error) {
	finite := func(v float64) *float64 {
		if math.IsInf(v, 0) {
			return nil
		}
		return &v
	}
	return json.Marshal(estimateJSON{e.Value, finite(e.Low), finite(e.High)})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (e *Estimate) UnmarshalJSON(data []byte) error {
	*e = Estimate{Low: math.Inf(-1), High: math.Inf(1)}
	fields := estimateJSON{Low: &e.Low, High: &e.High}
	err := json.Unmarshal(data, &fields)
	e.Value = fields.Value
	return err
}

func (e Estimate) String() string {
	if math.IsInf(e.Low, 0) && math.IsInf(e.High, 0) {
		return fmt.Sprintf("%.3f [no interval]", e.Value)
	}
	return strings.ReplaceAll(fmt.Sprintf("%.3f [%.3f, %.3f]", e.Value, e.Low, e.High), "-0.000", "0.000")
}
