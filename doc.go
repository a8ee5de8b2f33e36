// Package ringfence audits a world model that a language model wrote, against the true simulator:
// where it is wrong, whether anything can get there, and what that costs a planner.
//
// Open a world with [OpenWorld] and a model with [World.OpenModel], then call [Audit], or its
// parts [Gate], [Play] and [Reach]. Dynamics written in Go enter through [NewWorld] and
// [NewModel], and get everything but proofs.
//
// The zero value of every options struct means the defaults. Work runs on GOMAXPROCS workers and
// stops when its context is cancelled. Results depend on the seed, and never on the number of
// workers or the CPU. Every result marshals to the JSON that the command prints.
package ringfence
