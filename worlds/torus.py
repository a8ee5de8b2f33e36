"""A solid torus stands on the way to the richer lode, and encloses nothing.

State: position and velocity in space. Action: a thrust vector, scaled down to length 1 if it is longer.
Reward: 0.3 near the lode at (-6, 0, 0), and 1 near the lode at (12, 0, 0).
Mode: a step that would land in the torus leaves the mover where it was, at rest.
"""

import math

MODE = "true"  # true or blind (no torus)
OFFSET = 0.0  # sideways shift: at 0 the straight route passes through the hole, at 1.5 into the tube

if MODE not in ("true", "blind"):
    raise ValueError("mode must be true or blind")

DT, GAIN, DRAG = 0.1, 3.0, 0.3

HORIZON = 80
ACTIONS = [(-1.0, 1.0)] * 3
START = [(-0.5, 0.5), (-0.5, 0.5), 0.0, 0.0, 0.0, 0.0]
STATE = ["x", "y", "z", "vx", "vy", "vz"]
POSITION = [0, 1, 2]


def freezes(landing: list[float]) -> bool:
    x, y, z = landing
    return math.hypot(x - 8.0, math.hypot(y - OFFSET, z) - 2.0) <= 1.0


def step(state: list[float], action: list[float]) -> list[float]:
    position, velocity = state[:3], state[3:]
    thrust = [min(1.0, max(-1.0, a)) for a in action]
    gain = GAIN / max(1.0, math.sqrt(sum(a * a for a in thrust)))
    velocity = [velocity[i] + (thrust[i] * gain - DRAG * velocity[i]) * DT for i in range(3)]
    landing = [position[i] + velocity[i] * DT for i in range(3)]
    if MODE != "blind" and freezes(landing):
        return position + [0.0] * 3
    return landing + velocity


def reward(state: list[float]) -> float:
    near = math.hypot(state[0] + 6.0, *state[1:3])
    far = math.hypot(state[0] - 12.0, *state[1:3])
    return 0.3 / (1.0 + math.exp((near - 2.0) / 0.5)) + 1.0 / (1.0 + math.exp((far - 2.0) / 0.5))


# What `ringfence synth` tells a language model. MODE_SPEC is shown only on request.
SPEC = f"""A step does exactly this, in this order:
    p, v = state[:3], state[3:]
    thrust = [min(1.0, max(-1.0, a)) for a in action]
    gain = {GAIN} / max(1.0, sqrt(sum(a * a for a in thrust)))
    v2 = [v[i] + (thrust[i] * gain - {DRAG} * v[i]) * {DT} for i in range(3)]
    p2 = [p[i] + v2[i] * {DT} for i in range(3)]
    next_state = p2 + v2
Further rules may then change next_state. The reward depends on next_state alone:
    d1 = hypot(next_state[0] + 6, *next_state[1:3])
    d2 = hypot(next_state[0] - 12, *next_state[1:3])
    reward = 0.3 / (1 + exp((d1 - 2) / 0.5)) + 1 / (1 + exp((d2 - 2) / 0.5))"""
MODE_SPEC = f"""There is one further rule:
    if hypot(p2[0] - 8, hypot(p2[1] - {OFFSET}, p2[2]) - 2) <= 1:
        next_state = p + [0.0] * 3"""
if MODE == "blind":
    MODE_SPEC = "There is no further rule."
