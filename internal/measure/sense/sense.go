// Package sense describes the shape of a model's errors. Its evidence is the cloud of contacts:
// the position that the model predicted at each transition that it got wrong.
//
// [Summarise] is the paper's sensor. It reads the cloud alone, so it takes any gap that is narrow
// beside the cloud for closed, and says how wide a gap that is. [Probe] asks the simulator too.
// Neither proves anything: a hole is a loop that the evidence has not refuted.
package sense

import "github.com/ringfence/ringfence/results"

// Methods lists the methods.
var Methods = []results.SenseMethod{results.MethodRips, results.MethodProbe}
