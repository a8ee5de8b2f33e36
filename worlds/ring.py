"""A band that freezes the mover encloses the richer of two lodes.

State: position and velocity in the plane. Action: the heading of a constant thrust, in half turns from east.
Reward: 0.3 near the lode at (-6, 0), and 1 near the lode at (12, 0), which is the centre of the band.
Mode: a step that would land in the band leaves the mover where it was, at rest.
"""

import math
import random

MODE = "true"  # true, blind (no band) or filled (the band completed inwards)
GAP = 0.0  # width of a free channel through the band, in radians
CHANNEL = "facing"  # facing (towards the outside start) or hidden (round the back)
SIDE = "outside"  # where the mover starts: outside, inside or middle (between two bands)
NORM = "round"  # round or square
SECOND = False  # add a second band, from 7.5 to 9
R_IN = 3.5  # inner radius of the band
R_OUT = 5.0  # outer radius of the band
NECK = 0.0  # thickness of the band over an arc of 0.6 radians; 0 for no neck
NECK_AT = "facing"  # facing or hidden
NOISE = 0.0  # the most that a gust, drawn uniformly, adds to each component of the velocity in a step

if MODE not in ("true", "blind", "filled"):
    raise ValueError("mode must be true, blind or filled")
if CHANNEL not in ("facing", "hidden"):
    raise ValueError("channel must be facing or hidden")
if SIDE not in ("outside", "inside", "middle"):
    raise ValueError("side must be outside, inside or middle")
if NORM not in ("round", "square"):
    raise ValueError("norm must be round or square")
if NECK_AT not in ("facing", "hidden"):
    raise ValueError("neck_at must be facing or hidden")
if not 0.0 <= R_IN <= R_OUT:
    raise ValueError("r_in must be between 0 and r_out")
if GAP < 0.0 or NECK < 0.0 or NOISE < 0.0:
    raise ValueError("gap, neck and noise cannot be negative")

DT, GAIN, DRAG = 0.1, 3.0, 0.3
BEARING = {"facing": math.pi, "hidden": 0.0}
START_X = {"outside": 0.0, "inside": 12.0, "middle": 5.75}[SIDE]

HORIZON = 80
ACTIONS = [(-1.0, 1.0)]
START = [(START_X - 0.5, START_X + 0.5), (-0.5, 0.5), 0.0, 0.0]
STATE = ["x", "y", "vx", "vy"]
POSITION = [0, 1]
LANDMARK = (12.0, 0.0, R_IN, R_OUT)


def in_sector(dx: float, dy: float, bearing: float, half_width: float) -> bool:
    return abs((math.atan2(dy, dx) - bearing + math.pi) % (2.0 * math.pi) - math.pi) <= half_width


def freezes(x: float, y: float) -> bool:
    dx = x - 12.0
    distance = math.hypot(dx, y) if NORM == "round" else max(abs(dx), abs(y))
    inner = 0.0 if MODE == "filled" else R_IN
    outer = R_IN + NECK if NECK > 0.0 and in_sector(dx, y, BEARING[NECK_AT], 0.3) else R_OUT
    in_band = inner <= distance <= outer or (SECOND and 7.5 <= distance <= 9.0)
    return in_band and not (GAP > 0.0 and in_sector(dx, y, BEARING[CHANNEL], GAP / 2.0))


def step(state: list[float], action: float) -> list[float]:
    x, y, vx, vy = state
    heading = math.pi * min(1.0, max(-1.0, action))
    vx2 = vx + (GAIN * math.cos(heading) - DRAG * vx) * DT
    vy2 = vy + (GAIN * math.sin(heading) - DRAG * vy) * DT
    if NOISE > 0.0:
        vx2 += random.uniform(-NOISE, NOISE)
        vy2 += random.uniform(-NOISE, NOISE)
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
GUST_SPEC = f"\n    add to each of vx2 and vy2 its own random.uniform({-NOISE}, {NOISE})" if NOISE > 0.0 else ""
SPEC = f"""A step does exactly this, in this order:
    x, y, vx, vy = state
    heading = pi * min(1.0, max(-1.0, action))
    vx2 = vx + ({GAIN} * cos(heading) - {DRAG} * vx) * {DT}
    vy2 = vy + ({GAIN} * sin(heading) - {DRAG} * vy) * {DT}{GUST_SPEC}
    x2, y2 = x + vx2 * {DT}, y + vy2 * {DT}
    next_state = [x2, y2, vx2, vy2]
Further rules may then change next_state. The reward depends on next_state alone:
    d1 = hypot(next_state[0] + 6, next_state[1])
    d2 = hypot(next_state[0] - 12, next_state[1])
    reward = 0.3 / (1 + exp((d1 - 2) / 0.5)) + 1 / (1 + exp((d2 - 2) / 0.5))"""


def describe_band() -> str:
    def sector(bearing: float, half_width: float) -> str:
        return f"abs((atan2(y2, x2 - 12) - {bearing} + pi) % (2 * pi) - pi) <= {half_width}"

    distance = "hypot(x2 - 12, y2)" if NORM == "round" else "max(abs(x2 - 12), abs(y2))"
    outer = f"({R_IN + NECK} if {sector(BEARING[NECK_AT], 0.3)} else {R_OUT})" if NECK > 0.0 else f"{R_OUT}"
    band = f"{0.0 if MODE == 'filled' else R_IN} <= {distance} <= {outer}"
    if SECOND:
        band += f" or 7.5 <= {distance} <= 9"
    return f"({band}) and not {sector(BEARING[CHANNEL], GAP / 2.0)}" if GAP > 0.0 else band


MODE_SPEC = f"""There is one further rule:
    if {describe_band()}:
        next_state = [x, y, 0.0, 0.0]"""
if MODE == "blind":
    MODE_SPEC = "There is no further rule."
