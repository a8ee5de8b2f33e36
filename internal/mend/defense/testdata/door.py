"""A slanting wall with a door stands between the start and the richer lode, off the axes."""

import math

MODE = "true"  # true or blind (no wall)
WIDTH = 0.5  # of the door; 0 for none
SHIFT = 0.0  # of the door along the wall, from the straight route
SLANT = 0.4  # of the wall, in radians

HORIZON = 80
ACTIONS = [(-1.0, 1.0)]
START = [(-0.6, 0.6), (-0.6, 0.6), 0.0, 0.0]


def in_wall(x, y):
    facing = math.atan2(8.0, 6.0) + SLANT
    depth = (x - 3.6) * math.cos(facing) + (y - 4.8) * math.sin(facing)
    along = (y - 4.8) * math.cos(facing) - (x - 3.6) * math.sin(facing)
    return 0.0 <= depth <= 0.9 and abs(along - SHIFT) >= WIDTH / 2.0


def step(state, action):
    x, y, vx, vy = state
    vx += (2.5 * math.cos(math.pi * action) - 0.4 * vx) * 0.1
    vy += (2.5 * math.sin(math.pi * action) - 0.4 * vy) * 0.1
    if MODE != "blind" and in_wall(x + vx * 0.1, y + vy * 0.1):
        return [x, y, 0.0, 0.0]
    return [x + vx * 0.1, y + vy * 0.1, vx, vy]


def reward(state):
    near, far = math.hypot(state[0] + 4.0, state[1] + 2.0), math.hypot(state[0] - 6.0, state[1] - 8.0)
    return 0.3 / (1.0 + math.exp((near - 2.0) / 0.5)) + 1.0 / (1.0 + math.exp((far - 2.0) / 0.5))
