"""An obstacle stands on the straight way to the goal, and the reward draws the mover right up against it."""

import math

MODE = "true"  # true or blind (no obstacle)
MOVER = "mass"  # mass (pushed), point (moved) or boat (steered)
SHAPE = "disc"  # disc, wall, slant or cup
REWARD = "nearness"  # nearness (positive) or distance (negative)

HORIZON = 70
ACTIONS = [(-1.0, 1.0), (-1.0, 1.0)]
START = [(-0.3, 0.3), (-0.3, 0.3), 0.0, 0.0]


def blocked(x, y):
    if SHAPE == "disc":
        return math.hypot(x - 5, y - 0.2) < 1.5
    if SHAPE == "slant":
        return abs(0.8 * (x - 5) + 0.6 * y) < 0.4 and -1.8 < 0.8 * y - 0.6 * (x - 5) < 2.6
    if SHAPE == "wall":
        return 4.5 < x < 5.5 and -2.0 < y < 2.5
    return (4.5 < x < 5.5 and abs(y) < 2) or (3 < x < 5.5 and 1.2 < abs(y) < 2)


def step(state, action):
    x, y, u, v = state  # a velocity, or a boat's heading and speed
    if MOVER == "mass":
        u += (3 * action[0] - 0.8 * u) * 0.15
        v += (3 * action[1] - 0.8 * v) * 0.15
        x2, y2 = x + u * 0.15, y + v * 0.15
    elif MOVER == "point":
        x2, y2 = x + 0.35 * action[0], y + 0.35 * action[1]
    else:
        u += action[0] * 0.4
        v += (1 + action[1] - 0.7 * v) * 0.2
        x2, y2 = x + v * math.cos(u) * 0.2, y + v * math.sin(u) * 0.2
    if MODE != "blind" and blocked(x2, y2):
        return [x, y, u if MOVER == "boat" else 0.0, 0.0]
    return [x2, y2, u, v]


def reward(state):
    distance = math.hypot(state[0] - 9, state[1])
    return math.exp(-distance / 3) if REWARD == "nearness" else -distance
