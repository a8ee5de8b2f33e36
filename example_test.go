package ringfence_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/sim"
)

func ExampleAudit() {
	ctx := context.Background()
	world, err := ringfence.OpenWorld(ctx, "ring", ringfence.LoadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer world.Close()
	for _, name := range []string{"examples/blind_ring.py", "examples/filled_ring.py"} {
		model, err := world.OpenModel(ctx, name)
		if err != nil {
			log.Fatal(err)
		}
		audit, err := ringfence.Audit(ctx, world, model, ringfence.AuditOptions{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s, play cost %.3f\n", name, audit.Verdict, audit.Play.Cost.Value)
		model.Close()
	}
	// Output:
	// examples/blind_ring.py: costly, play cost 0.999
	// examples/filled_ring.py: gauge, play cost 0.000
}

// A slider moves by its action, up to a limit, and earns its position.
type slider struct{ limit float64 }

func (s slider) Step(_ context.Context, b *sim.Batch) error {
	for i := range b.N {
		x := min(b.State[0][i]+b.Action[0][i], s.limit)
		b.Next[0][i], b.Reward[i], b.Done[i], b.Fault[i] = x, x, false, nil
	}
	return nil
}

// Dynamics written in Go get everything but proofs.
func ExampleNewWorld() {
	world, err := ringfence.NewWorld("slider", slider{limit: 25}, sim.Spec{
		Horizon: 30,
		Actions: []sim.Range{{Low: -1, High: 1}},
		Start:   []sim.Start{{Fixed: true}},
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx, model := context.Background(), ringfence.NewModel("no limit", slider{limit: 1e9})

	gate, err := ringfence.Gate(ctx, world, model, ringfence.GateOptions{})
	if err != nil {
		log.Fatal(err)
	}
	reach, err := ringfence.Reach(ctx, world, model, ringfence.ReachOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(gate.Passed, reach.Status, len(reach.Witness.Actions))
	// Output: true reached 26
}
