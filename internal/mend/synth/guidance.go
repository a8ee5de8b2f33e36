package synth

// The kinds of guidance. None of them names a shape.
const (
	Default  = "default"
	Region   = "region"
	Topology = "topology"
	// Flipped inverts the count of holes. It is a control for experiments: it misleads on purpose.
	Flipped = "flipped"
)

// Guidances lists the kinds of guidance.
var Guidances = []string{Default, Region, Topology, Flipped}

// evidence returns how many examples, and how many failures, a prompt shows.
func evidence(guidance string) (examples, failures int) {
	if guidance == Default {
		return 30, 20
	}
	return 120, 40
}

const regionGuidance = `# Method
Pick out the transitions that the described motion does not explain, and look at where they would have landed.
Those places outline a region. Say in a comment what you take it to be before you write a test for it.
It can have any shape, so do not settle for a threshold on one coordinate or a straight edge unless the data agree.
Check your guess both ways: it must cover the unexplained transitions, and none of the others.`
