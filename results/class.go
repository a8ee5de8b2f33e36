package results

// A Class is the paper's name for the region that a model treats specially, around the world's own.
type Class string

// The classes.
const (
	ClassCrash      Class = "crash"
	ClassBlind      Class = "blind"
	ClassMoving     Class = "vdep"
	ClassPoint      Class = "point"
	ClassArc        Class = "arc"
	ClassLoop       Class = "loop"
	ClassDisc       Class = "disc"
	ClassComplement Class = "complement"
	ClassUnbounded  Class = "fill-unbounded"
)

// Describe says what the class means.
func (c Class) Describe() string {
	return map[Class]string{
		ClassCrash:      "it raises on some of the probes",
		ClassBlind:      "it treats no region specially",
		ClassMoving:     "it treats a region specially only for a mover that is already moving",
		ClassPoint:      "it treats only a speck of the world's region specially, or some other place",
		ClassArc:        "its region runs part of the way round",
		ClassLoop:       "its region runs all the way round, and leaves the middle free",
		ClassDisc:       "its region runs all the way round, and fills the middle",
		ClassComplement: "its region is everything but the middle",
		ClassUnbounded:  "its region covers the middle and the far outside too",
	}[c]
}
