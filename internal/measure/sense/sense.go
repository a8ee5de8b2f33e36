// Package sense describes the shape of a model's errors. Its evidence is the cloud of contacts:
// the position that the model predicted at each transition that it got wrong.
//
// [Summarise] is the paper's sensor. It reads the cloud alone, so it takes any gap that is narrow
// beside the cloud for closed, and says how wide a gap that is. [Probe] asks the simulator too.
// Neither proves anything: a hole is a loop that the evidence has not refuted.
package sense

import (
	"github.com/ringfence/ringfence/sim"
)

// The methods.
const (
	MethodRips  = "rips"
	MethodProbe = "probe"
)

// Methods lists the methods.
var Methods = []string{MethodRips, MethodProbe}

// A Result is one reading of the sensor.
type Result struct {
	Method  string `json:"method"`
	Holes   int    `json:"holes"`
	*Probed        // nil under Rips

	Contacts int         `json:"contacts"`          // refuted transitions, or points given
	Crashes  int         `json:"crashes,omitempty"` // those of them that predicted no position
	Distinct int         `json:"distinct"`          // those left by a grid
	Points   int         `json:"points"`            // those left by the cap, which are the cloud
	Clusters int         `json:"clusters"`          // 0 for a cloud too small to read
	Box      []sim.Range `json:"box"`               // of the cloud, per axis
	Axes     []string    `json:"axes"`

	// Threshold is three times the median distance from a point to the nearest other one. A bar
	// counts as a hole if it is longer. It is nil for a cloud too small to read.
	Threshold *float64 `json:"threshold"`
	// Bars holds the birth and death of every loop of the cloud, longest first. Under the probe
	// it still holds the loops that were refuted.
	Bars [][2]float64 `json:"bars"`

	Resolution Resolution  `json:"resolution"`
	Bounds     *Bounds     `json:"bounds,omitempty"`
	Notes      []string    `json:"notes,omitempty"`
	Cloud      [][]float64 `json:"cloud,omitempty"`
}

// A Resolution says how wide a gap the sensor could be taking for closed.
type Resolution struct {
	// Gap is the widest gap between contacts that a counted hole does bridge; 0 without holes.
	Gap float64 `json:"gap"`
	// Between holds the contacts at its ends, under Rips.
	Between [][]float64 `json:"between,omitempty"`
	// Limit is the widest gap that would still have been counted as closed. The probe never
	// counts a gap that it has passed through, so its limit is Gap.
	Limit float64 `json:"limit"`
}
