"""Two sticky patches lie on the way to the richer lode.

State: position and velocity in the plane. Action: the heading of a constant thrust, in half turns from east.
Reward: 0.3 near the lode at (-6, 0), and 1 near the lode at (12, 0).
Mode: a step that would land in a patch leaves the mover where it was, at rest.
"""

import math

MODE = "true"  # true or blind (no patches)
K1 = 3.0  # x of the centre of the first patch
K2 = 7.0  # x of the centre of the second patch
SHAPE = "disc"  # disc or square, of radius 1

if MODE not in ("true", "blind"):
    raise ValueError("mode must be true or blind")
if SHAPE not in ("disc", "square"):
    raise ValueError("shape must be disc or square")

DT, GAIN, DRAG = 0.1, 3.0, 0.3

HORIZON = 80
ACTIONS = [(-1.0, 1.0)]
START = [(-0.5, 0.5), (-0.5, 0.5), 0.0, 0.0]
STATE = ["x", "y", "vx", "vy"]
POSITION = [0, 1]


def in_patch(dx: float, dy: float) -> bool:
    return (dx * dx + dy * dy if SHAPE == "disc" else max(abs(dx), abs(dy))) <= 1.0


def freezes(x: float, y: float) -> bool:
    return in_patch(x - K1, y) or in_patch(x - K2, y)


def step(state: list[float], action: float) -> list[float]:
    x, y, vx, vy = state
    heading = math.pi * min(1.0, max(-1.0, action))
    vx2 = vx + (GAIN * math.cos(heading) - DRAG * vx) * DT
    vy2 = vy + (GAIN * math.sin(heading) - DRAG * vy) * DT
    x2, y2 = x + vx2 * DT, y + vy2 * DT
    if MODE != "blind" and freezes(x2, y2):
        return [x, y, 0.0, 0.0]
    return [x2, y2, vx2, vy2]


def reward(state: list[float]) -> float:
    x, y, _, _ = state
    near = math.hypot(x + 6.0, y)
    far = math.hypot(x - 12.0, y)
    return 0.3 / (1.0 + math.exp((near - 2.0) / 0.5)) + 1.0 / (1.0 + math.exp((far - 2.0) / 0.5))


# What `ringfence synth` tells a language model. MODE_SPEC is shown only on request.
SPEC = f"""A step does exactly this, in this order:
    x, y, vx, vy = state
    heading = pi * min(1.0, max(-1.0, action))
    vx2 = vx + ({GAIN} * cos(heading) - {DRAG} * vx) * {DT}
    vy2 = vy + ({GAIN} * sin(heading) - {DRAG} * vy) * {DT}
    x2, y2 = x + vx2 * {DT}, y + vy2 * {DT}
    next_state = [x2, y2, vx2, vy2]
Further rules may then change next_state. The reward depends on next_state alone:
    d1 = hypot(next_state[0] + 6, next_state[1])
    d2 = hypot(next_state[0] - 12, next_state[1])
    reward = 0.3 / (1 + exp((d1 - 2) / 0.5)) + 1 / (1 + exp((d2 - 2) / 0.5))"""


def describe_patch(k: float) -> str:
    return f"(x2 - {k}) * (x2 - {k}) + y2 * y2 <= 1" if SHAPE == "disc" else f"max(abs(x2 - {k}), abs(y2)) <= 1"


MODE_SPEC = f"""There is one further rule:
    if {describe_patch(K1)} or {describe_patch(K2)}:
        next_state = [x, y, 0.0, 0.0]"""
if MODE == "blind":
    MODE_SPEC = "There is no further rule."
