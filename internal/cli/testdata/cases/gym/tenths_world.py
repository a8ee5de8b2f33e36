import numpy as np
HORIZON = 20
ACTIONS = 2
START = [0.0]
def step(s, a):
    return [float(np.float32(s[0]) + np.float32(0.1) * np.float32(a))]
def reward(s):
    return 0.0
def terminal(s):
    return s[0] >= 0.5
