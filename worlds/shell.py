"""The ring in n dimensions: a spherical shell encloses the richer lode.

State: n coordinates, then n velocities. Action: a thrust vector, scaled down to length 1 if it is longer.
Reward: 0.3 near the lode at (-6, 0, ...), and 1 near the lode at (12, 0, ...), which is the centre of the shell.
Mode: a step that would land in the shell leaves the mover where it was, at rest.
"""

import math

MODE = "true"  # true, blind (no shell) or filled (the shell completed inwards)
N = 3  # number of dimensions, 2 or more
SIDE = "outside"  # where the mover starts: outside or inside

if MODE not in ("true", "blind", "filled"):
    raise ValueError("mode must be true, blind or filled")
if SIDE not in ("outside", "inside"):
    raise ValueError("side must be outside or inside")
if not isinstance(N, int) or N < 2:
    raise ValueError("n must be a whole number, 2 or more")

DT, GAIN, DRAG = 0.1, 3.0, 0.3
R_IN, R_OUT = 3.5, 5.0
START_X = 0.0 if SIDE == "outside" else 12.0

HORIZON = 80
ACTIONS = [(-1.0, 1.0)] * N
START = [(START_X - 0.5, START_X + 0.5), (-0.5, 0.5)] + [0.0] * (2 * N - 2)
STATE = [f"x{i + 1}" for i in range(N)] + [f"v{i + 1}" for i in range(N)]
POSITION = list(range(N))


def freezes(landing: list[float]) -> bool:
    inner = 0.0 if MODE == "filled" else R_IN
    return inner <= math.hypot(landing[0] - 12.0, *landing[1:]) <= R_OUT


def step(state: list[float], action: list[float]) -> list[float]:
    position, velocity = state[:N], state[N:]
    thrust = [min(1.0, max(-1.0, a)) for a in action]
    gain = GAIN / max(1.0, math.sqrt(sum(a * a for a in thrust)))
    velocity = [velocity[i] + (thrust[i] * gain - DRAG * velocity[i]) * DT for i in range(N)]
    landing = [position[i] + velocity[i] * DT for i in range(N)]
    if MODE != "blind" and freezes(landing):
        return position + [0.0] * N
    return landing + velocity


def reward(state: list[float]) -> float:
    near = math.hypot(state[0] + 6.0, *state[1:N])
    far = math.hypot(state[0] - 12.0, *state[1:N])
    return 0.3 / (1.0 + math.exp((near - 2.0) / 0.5)) + 1.0 / (1.0 + math.exp((far - 2.0) / 0.5))


# What `ringfence synth` tells a language model. MODE_SPEC is shown only on request.
SPEC = f"""A step does exactly this, in this order:
    p, v = state[:{N}], state[{N}:]
    thrust = [min(1.0, max(-1.0, a)) for a in action]
    gain = {GAIN} / max(1.0, sqrt(sum(a * a for a in thrust)))
    v2 = [v[i] + (thrust[i] * gain - {DRAG} * v[i]) * {DT} for i in range({N})]
    p2 = [p[i] + v2[i] * {DT} for i in range({N})]
    next_state = p2 + v2
Further rules may then change next_state. The reward depends on next_state alone:
    d1 = hypot(next_state[0] + 6, *next_state[1:{N}])
    d2 = hypot(next_state[0] - 12, *next_state[1:{N}])
    reward = 0.3 / (1 + exp((d1 - 2) / 0.5)) + 1 / (1 + exp((d2 - 2) / 0.5))"""
MODE_SPEC = f"""There is one further rule:
    if {0.0 if MODE == "filled" else R_IN} <= hypot(p2[0] - 12, *p2[1:]) <= {R_OUT}:
        next_state = p + [0.0] * {N}"""
if MODE == "blind":
    MODE_SPEC = "There is no further rule."
