"""Steps cost, and a strip on the way to the goal stops the mover, ends the episode or sends it back."""

MODE = "true"  # true or blind (no strip)
KIND = "wall"  # wall, lava or cliff

HORIZON = 40
ACTIONS = 4
START = [0, 0]


def transition(state, action):
    x, y = state[0] + [1, -1, 0, 0][action], state[1] + [0, 0, 1, -1][action]
    if MODE != "blind" and x == 3 and abs(y) <= 1 and KIND != "lava":
        return [state[0], state[1]] if KIND == "wall" else [-2, 0]
    return [x, y]


def reward_func(state, action, next_state):
    x, y = next_state
    if MODE != "blind" and KIND == "lava" and x == 3 and abs(y) <= 1:
        return -500.0, True
    return -1.0 * (abs(x - 6) + abs(y)), False
