import math
def transition(state, action):
    x, v = state
    force = max(-1.0, min(1.0, action[0]))
    v = v + 0.0015 * force - 0.0025 * math.cos(3.0 * x)
    v = max(-0.07, min(0.07, v))
    x = max(-1.2, min(0.6, x + v))
    if x == -1.2 and v < 0:
        v = 0.0
    return [x, v]
def reward_func(state, action, next_state):
    done = next_state[0] >= 0.45 and next_state[1] >= 0
    return 100.0 * done - 0.1 * action[0] ** 2, done
