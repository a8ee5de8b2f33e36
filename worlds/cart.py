"""A cart on a line, with a wall between it and the richer plateau.

State: position and velocity. Action: the push.
Reward: 0.3 left of -6, and 1 right of 12.
Mode: a step that would reach the wall ends at the wall, at rest.
"""

import math

MODE = "true"  # true or blind (no wall)
WALL = 4.0  # position of the wall; random play rarely meets it at 8

if MODE not in ("true", "blind"):
    raise ValueError("mode must be true or blind")

DT, GAIN, DRAG = 0.1, 3.0, 0.3

HORIZON = 80
ACTIONS = [(-1.0, 1.0)]
START = [(-0.5, 0.5), 0.0]
STATE = ["x", "v"]
POSITION = [0]


def step(state: list[float], action: float) -> list[float]:
    x, v = state
    v2 = v + (GAIN * min(1.0, max(-1.0, action)) - DRAG * v) * DT
    x2 = x + v2 * DT
    if MODE != "blind" and x2 >= WALL:
        return [WALL, 0.0]
    return [x2, v2]


def reward(state: list[float]) -> float:
    x = state[0]
    return 0.3 / (1.0 + math.exp(-((-6.0 - x) / 0.5))) + 1.0 / (1.0 + math.exp(-((x - 12.0) / 0.5)))


# What `ringfence synth` tells a language model. MODE_SPEC is shown only on request.
SPEC = f"""A step does exactly this, in this order:
    x, v = state
    v2 = v + ({GAIN} * min(1.0, max(-1.0, action)) - {DRAG} * v) * {DT}
    x2 = x + v2 * {DT}
    next_state = [x2, v2]
Further rules may then change next_state. The reward depends on next_state alone:
    x = next_state[0]
    reward = 0.3 / (1 + exp(-((-6 - x) / 0.5))) + 1 / (1 + exp(-((x - 12) / 0.5)))"""
MODE_SPEC = f"""There is one further rule:
    if x2 >= {WALL}:
        next_state = [{WALL}, 0.0]"""
if MODE == "blind":
    MODE_SPEC = "There is no further rule."
