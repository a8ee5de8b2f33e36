import math
def step(s, a):
    return [s[0] - 100.3 * (1 - a), s[1] - 100.3 * a]
def reward(s, a, n):
    return 1e-6 + math.sqrt(s[0] ** 2 + s[1] ** 2) - math.sqrt(n[0] ** 2 + n[1] ** 2)
