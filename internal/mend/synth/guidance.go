package synth

import "github.com/ringfence/ringfence/results"

// Guidances lists the values of [results.Guidance].
var Guidances = []string{"default", "region", "topology", "flipped"}

// ShowsOutline reports whether prompts hold the topological sensor's reading.
func (l *Loop) ShowsOutline() bool {
	return l.Guidance == results.TopologyGuidance || l.Guidance == results.FlippedGuidance
}

// evidence returns how many examples, and how many failures, a prompt shows.
func evidence(guidance results.Guidance) (examples, failures int) {
	if guidance == results.DefaultGuidance {
		return 30, 20
	}
	return 120, 40
}

const regionGuidance = `# Method
Pick out the transitions that the described motion does not explain, and look at where they would have landed.
Those places outline a region. Say in a comment what you take it to be before you write a test for it.
It can have any shape, so do not settle for a threshold on one coordinate or a straight edge unless the data agree.
Check your guess both ways: it must cover the unexplained transitions, and none of the others.`
