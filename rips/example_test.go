package rips_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ringfence/ringfence/rips"
)

func ExampleCompute() {
	corners := [][]float64{{0, 0}, {4, 0}, {4, 3}, {0, 3}}
	diagram, err := rips.Compute(context.Background(), corners)
	if err != nil {
		log.Fatal(err)
	}
	for _, bar := range diagram.H1 {
		fmt.Printf("a loop of %d edges lives from %v to %v\n", len(diagram.Cycle(bar)), bar.Birth, bar.Death)
	}
	// Output: a loop of 4 edges lives from 4 to 5
}
