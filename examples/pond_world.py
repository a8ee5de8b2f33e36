"""A world of your own: a boat, an oval reef, and fish on both sides of it."""

import math

MODE = "true"  # true, blind (no reef) or filled (the lagoon is solid too)
REEF_X = 9.0  # centre of the reef
THICKNESS = 0.4  # of the reef, as a share of its size

HORIZON = 60
ACTIONS = [(-1.0, 1.0), (-1.0, 1.0)]
START = [(-0.5, 0.5), (-0.5, 0.5), 0.0, 0.0]
STATE = ["east", "north", "east_speed", "north_speed"]
POSITION = [0, 1]


def on_reef(x: float, y: float) -> bool:
    size = math.hypot((x - REEF_X) / 3.0, (y - 1.0) / 4.0)
    return size <= 1.0 and (MODE == "filled" or size >= 1.0 - THICKNESS)


def step(state: list[float], action: list[float]) -> list[float]:
    x, y, vx, vy = state
    vx, vy = 0.9 * vx + 0.5 * action[0], 0.9 * vy + 0.5 * action[1]
    if MODE != "blind" and on_reef(x + 0.1 * vx, y + 0.1 * vy):
        return [x, y, 0.0, 0.0]
    return [x + 0.1 * vx, y + 0.1 * vy, vx, vy]


def reward(state: list[float]) -> float:
    x, y = state[:2]
    return 0.3 * math.exp(-((x + 4.0) ** 2 + y**2) / 4.0) + math.exp(-((x - REEF_X) ** 2 + (y - 1.0) ** 2) / 2.0)
