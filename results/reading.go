package results

import "github.com/ringfence/ringfence/sim"

// A SenseMethod is a way to read the shape of a model's errors.
type SenseMethod string

// The methods.
const (
	MethodRips  SenseMethod = "rips"
	MethodProbe SenseMethod = "probe"
)

// A Reading is what the topological sensor says.
type Reading struct {
	Method  SenseMethod `json:"method"`
	Holes   int         `json:"holes"`
	*Probed             // nil under Rips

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

// Extent returns the longest side of the cloud's box.
func (r *Reading) Extent() (longest float64) {
	for _, side := range r.Box {
		longest = max(longest, side.High-side.Low)
	}
	return longest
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
	// Smallest is about the width of the smallest loop that the probe would have made out.
	Smallest float64 `json:"smallest,omitempty"`
}

// A Closure says whether a fence is closed.
type Closure string

// The closures.
const (
	ClosureProved    Closure = "proved"    // no trajectory gets past it by more than its gap
	ClosureUnrefuted Closure = "unrefuted" // none was seen to
	ClosureRefuted   Closure = "refuted"   // there are openings, and no hole is left
	ClosureNone      Closure = "none"      // the contacts form no loop
)

// Probed is what the simulator adds to a reading.
type Probed struct {
	Closure    Closure   `json:"closure"`
	Proof      string    `json:"proof,omitempty"` // what was proved
	Enclosures []Hole    `json:"enclosures"`      // one for each hole
	Openings   []Opening `json:"openings"`
	Steps      int       `json:"steps"` // that the search took
}

// A Hole is ground that contacts surround, and that no trajectory was seen to enter or leave
// except by a contact.
type Hole struct {
	Place  []float64 `json:"place"`  // its point farthest from any contact
	Radius float64   `json:"radius"` // that distance
	// Side is "inside" if trajectories run in it. From "outside", it may just as well be solid.
	Side Side `json:"side"`
	// Gap bounds the width of any way through its contacts.
	Gap float64 `json:"gap"`
	// Beyond holds boxes of positions that cover the far side of its contacts, but for a strip
	// along them that is no wider than Gap. A proof of closure rules out all of every box.
	Beyond [][]sim.Range `json:"-"`
}

// A Side says from where a hole was seen.
type Side string

// The sides.
const (
	Inside  Side = "inside"
	Outside Side = "outside"
)

// An Opening is a way through a loop of contacts.
type Opening struct {
	Place []float64 `json:"place"`
	// Width is the distance between the contacts on either side, which are in Between. It is 0
	// where the witness steps over the contacts, or the gap is too narrow to measure.
	Width   float64     `json:"width"`
	Between [][]float64 `json:"between,omitempty"`
	Witness Passage     `json:"witness"`
}

// A Passage is a true trajectory through an opening.
type Passage struct {
	Start   any         `json:"start"`   // in the shape of the world's states
	Actions []any       `json:"actions"` // each in the shape of the world's actions
	Seed    uint64      `json:"seed"`    // a simulator resets to the start with this seed
	Path    [][]float64 `json:"path"`    // the position at the start, and after each action

	Route sim.Route `json:"-"`
}

// Bounds confine the bar that winds round a centre, from the radii and bearings of a planar cloud.
// They are about what the sensor will say, and not about whether the fence is closed.
type Bounds struct {
	Center     []float64 `json:"center"`
	Radii      sim.Range `json:"radii"`
	MeanRadius float64   `json:"mean_radius"`
	// WidestAngles are the two largest angles between neighbouring bearings, in radians.
	WidestAngles [2]float64 `json:"widest_angles"`
	Birth        sim.Range  `json:"birth"`
	Death        sim.Range  `json:"death"`
	// Loop says whether that bar outlasts the threshold.
	Loop Certainty `json:"loop"`
	// BridgedAngle is the rule of thumb: a loop is reported if the widest angle is under it.
	BridgedAngle float64 `json:"bridged_angle"`
}

// A Certainty says what bounds settle.
type Certainty string

// The certainties.
const (
	Certain    Certainty = "certain"
	Impossible Certainty = "impossible"
	Undecided  Certainty = "undecided"
)
