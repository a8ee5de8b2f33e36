package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
)

// A benchmark is a command line, in which @ stands for the folder of generated inputs, and the
// arguments that make a peer do the same work.
type benchmark struct{ command, jax, ripser, uct string }

func cases(dir string) ([]benchmark, error) {
	all := []benchmark{
		{command: "play blind -w ring --episodes 128", jax: "ring 128"},
		{command: "play blind -w shell --episodes 128", jax: "shell 128"},
		{command: "play blind -w pendulum --episodes 128", jax: "pendulum 128"},
		{command: "play @game.py -w army --episodes 64", uct: "@game.py"},
		{command: "play @uncompiled_game.py -w @uncompiled_game.py --episodes 4", uct: "@game.py"},
	}
	for _, cloud := range []string{"circle500", "circle1000", "square2000", "cube2000"} {
		all = append(all, benchmark{command: "sense --points @" + cloud + ".csv", ripser: "@" + cloud + ".csv"})
	}
	for command := range strings.Lines(commands) {
		all = append(all, benchmark{command: strings.TrimSpace(command)})
	}
	files, err := inputs()
	if err == nil && *corpus != "" {
		var programs []byte
		programs, err = os.ReadFile(*corpus)
		var world string
		for line := range strings.Lines(string(programs)) {
			var p struct {
				Code, World string
				Failures    *float64
			}
			if json.Unmarshal([]byte(line), &p) == nil && p.Failures != nil && len(p.Code) > len(files["longest.py"]) {
				files["longest.py"], world = p.Code, p.World
			}
		}
		all = append(all, benchmark{command: "audit @longest.py -w " + world})
	}
	for name, text := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)
		}
	}
	return all, err
}

const commands = `play blind -w ring --episodes 128 --engine portable
play blind -w ring
play blind -w ring --planner cem
play blind -w ring --planner mppi
play blind -w ring --planner examples/planners/steer.py
play blind -w ring:gap=0.6
play blind -w shell:n=30
play @large.py -w ring
play blind -w ring --engine cpython --episodes 2
play @network.py -w gym:Pendulum-v1 --episodes 32
play blind -w ring --defense auto --persist
play blind -w ring --defense points --episodes 160 --persist
gate blind -w ring --rollouts 40
gate blind -w ring
gate blind -w ring --rollouts 100000
gate examples/gym/mountaincar_continuous_no_speed_limit.py -w gym:MountainCarContinuous-v0
gate blind -w ring:noise=0.05
gate blind -w shell:n=30
gate @large.py -w ring
gate examples/logs/slider.py --log examples/logs/slider.jsonl
gate examples/logs/slider.py --log @large.jsonl
reach filled -w ring --certificate @proof.json
verify @proof.json
reach filled -w ring:noise=0.05
reach filled -w shell:n=6
reach filled -w ring:gap=0.6,channel=hidden
audit blind -w ring
audit filled -w ring
audit blind -w ring --report @report.html
audit blind -w shell:n=6
audit filled -w ring:gap=0.6,channel=hidden
play blind -w ring --planner search
play truth -w gym:Taxi-v3 --planner search
play blind -w ring:noise=0.05 --episodes 128
play truth -w gym:FrozenLake-v1 --planner search --episodes 1000
audit @large.py -w ring
gate examples/gym/pendulum.py -w gym:Pendulum-v1 --rollouts 100000
play examples/gym/pendulum.py -w gym:Pendulum-v1 --episodes 256
audit examples/gym/mountaincar_no_wall.py -w gym:MountainCar-v0
gate examples/gym/pendulum.py -w gym:Pendulum-v1:engine=cpython --rollouts 200
reach examples/gym/mountaincar.py -w gym:MountainCar-v0
reach examples/gym/cartpole.py -w gym:CartPole-v1
sense blind -w ring:side=inside,gap=0.05
sense blind -w ring:side=inside --method rips --rollouts 400
repair examples/blind_ring.py -w ring -o @repaired.py
repair examples/gym/cartpole_endless_track.py -w gym:CartPole-v1 -o @repaired.py
synth -w ring --llm replay:@replies.jsonl -o @synthesized.py --fresh
run @campaign.toml --out @results
reproduce`

// network is an untrained 4-64-64-3 network, which takes as long as a trained one.
const network = `import torch
from torch import nn
net = nn.Sequential(nn.Linear(4, 64), nn.SiLU(), nn.Linear(64, 64), nn.SiLU(), nn.Linear(64, 3))
@torch.no_grad()
def step_batch(states, actions):
    s, a = torch.as_tensor(states, dtype=torch.float32), torch.as_tensor(actions, dtype=torch.float32)
    costs = torch.atan2(s[:, 1], s[:, 0]) ** 2 + 0.1 * s[:, 2] ** 2 + 0.001 * a[:, 0] ** 2
    return s + net(torch.cat([s, a], dim=1)), -costs, False
`

func inputs() (map[string]string, error) {
	files, rng := map[string]string{}, rand.New(rand.NewPCG(1, 1))
	cloud := func(name string, n int, point func() []float64) {
		var text strings.Builder
		for range n {
			fmt.Fprintln(&text, strings.ReplaceAll(strings.Trim(fmt.Sprint(point()), "[]"), " ", ","))
		}
		files[fmt.Sprint(name, n, ".csv")] = text.String()
	}
	circle := func() []float64 {
		sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
		return []float64{cos + 0.05*rng.NormFloat64(), sin + 0.05*rng.NormFloat64()}
	}
	cloud("circle", 500, circle)
	cloud("circle", 1000, circle)
	cloud("square", 2000, func() []float64 { return []float64{rng.Float64(), rng.Float64()} })
	cloud("cube", 2000, func() []float64 { return []float64{rng.Float64(), rng.Float64(), rng.Float64()} })

	paths := []string{"examples/blind_ring.py", "examples/filled_ring.py", "examples/logs/slider.jsonl", *game}
	texts, err := lists.Try(paths, os.ReadFile)
	if err != nil {
		return nil, err
	}
	replies, log, rules := texts[:2], string(texts[2]), string(texts[3])
	for _, code := range replies {
		reply, _ := json.Marshal("```python\n" + string(code) + "```")
		files["replies.jsonl"] += string(reply) + "\n"
	}
	files["large.py"], err = discs(64) // ten times the usual program
	files["game.py"] = rules
	files["uncompiled_game.py"] = rules + "\nexec('')\n"
	files["network.py"] = network
	files["large.jsonl"] = strings.Repeat(log, 1_000_000/strings.Count(log, "\n"))
	files["campaign.toml"] = "[grid]\ncommand = 'gate'\nmodel = 'blind'\nworld = 'ring'\nrollouts = 40\nknobs.gap = [0, 0.6]\nseed = {from = 1, to = 500}\n"
	return files, err
}

// discs returns a model of the ring with the band as so many discs.
func discs(n int) (string, error) {
	const test = "    if math.hypot(x + vx * DT - %v, y + vy * DT - %v) < 0.75:\n        return [x, y, 0.0, 0.0]\n"
	var tests strings.Builder
	for i := range n {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(n))
		fmt.Fprintf(&tests, test, 12+4.25*cos, 4.25*sin)
	}
	blind, err := os.ReadFile("examples/blind_ring.py")
	return strings.Replace(string(blind), "    return [", tests.String()+"    return [", 1), err
}
