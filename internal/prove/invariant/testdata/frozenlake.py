def step(state, action):
    row, column = divmod(state, 4)
    if action == 0 and column > 0:
        return state - 1
    if action == 1 and row < 3:
        return state + 4
    if action == 2 and column < 3:
        return state + 1
    if action == 3 and row >= 1:
        return state - 4
    return state


def terminal(state):
    return state in (5, 7, 11, 12, 15)


def reward(state):
    return 1.0 if state > 14 else 0.0
