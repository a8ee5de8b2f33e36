def step(s, a):
    return [s[0] + 8 * a, 0.9 * s[1]]
def reward(s, a, n):
    return s[0] + 7 * a
