"""A world whose actions wait in a hidden line of N."""

N = 40

HORIZON = 80
ACTIONS = [(-1.0, 1.0)]
START = [0.0]

line = [0.0] * N


def step(state, action):
    for i in range(N - 1):
        line[i] = line[i + 1]
    line[-1] = action
    return [0.9 * state[0] + line[0]]


def reward(state):
    return state[0]
