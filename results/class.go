package results

// A Class is the paper's name for the region that a model treats specially, around the world's own.
type Class string

// Describe says what the class means.
func (c Class) Describe() string {
	return map[Class]string{
		"crash":          "it raises on some of the probes",
		"blind":          "it treats no region specially",
		"vdep":           "it treats a region specially only for a mover that is already moving",
		"point":          "it treats only a speck of the world's region specially, or some other place",
		"arc":            "its region runs part of the way round",
		"loop":           "its region runs all the way round, and leaves the middle free",
		"disc":           "its region runs all the way round, and fills the middle",
		"complement":     "its region is everything but the middle",
		"fill-unbounded": "its region covers the middle and the far outside too",
	}[c]
}
