"""Prints thirty wrong models as JSON, each with its loss by a judge that owes nothing to ringfence.

The judge plans on the model, by value iteration or with a hand-written controller, and plays in Gymnasium.
"""

import json
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

TAXI = """
STOPS = [(0, 0), (0, 4), (4, 0), (4, 3)]
WALLS = [(0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2)]
def step(state, action):
    row, col, rider, goal = state // 100, state // 20 % 5, state // 4 % 5, state % 4
    if action == 0: row = min(row + 1, 4)
    elif action == 1: row = max(row - 1, 0)
    elif action == 2 and (row, col) not in WALLS: col = min(col + 1, 4)
    elif action == 3 and (row, col - 1) not in WALLS: col = max(col - 1, 0)
    elif action == 4 and rider < 4 and (row, col) == STOPS[rider]: rider = 4
    elif action == 5 and rider == 4 and (row, col) in STOPS: rider = STOPS.index((row, col))
    return ((row * 5 + col) * 5 + rider) * 4 + goal
def terminal(state): return state // 4 % 5 == state % 4
def reward(state, action, after):
    return 20.0 if terminal(after) else -10.0 if action >= 4 and after == state else -1.0
"""
MOVE = """
def move(state, action):
    row, col = state // COLS + ROW[action], state % COLS + COL[action]
    return min(max(row, 0), ROWS - 1) * COLS + min(max(col, 0), COLS - 1)
"""
CLIFF = f"""
ROWS, COLS, ROW, COL = 4, 12, [-1, 0, 1, 0], [0, 1, 0, -1]{MOVE}
def falls(state, action): return 37 <= move(state, action) <= 46
def step(state, action): return 36 if falls(state, action) else move(state, action)
def reward(state, action, after): return -100.0 if falls(state, action) else -1.0
def terminal(state): return state == 47
"""
LAKE = f"""
ROWS, COLS, ROW, COL = 8, 8, [0, 1, 0, -1], [-1, 0, 1, 0]{MOVE}
HOLES = [19, 29, 35, 41, 42, 46, 49, 52, 54, 59]
def step(state, action): return move(state, action)
def reward(state, action, after): return 1.0 if after == 63 else 0.0
def terminal(state): return state == 63 or state in HOLES
"""
HILL = """
import math
def step(state, action):
    x, v = state
    v = min(max(v + push(action) - 0.0025 * math.cos(3 * x), -0.07), 0.07)
    x = min(max(x + v, -1.2), 0.6)
    return [x, 0.0 if x == -1.2 and v < 0 else v]
"""
CAR = f"""{HILL}
def push(action): return (action - 1) * 0.001
def reward(state, action, after): return -1.0
def terminal(state): return state[0] >= 0.5 and state[1] >= 0
"""
SMOOTH_CAR = f"""{HILL}
def push(action): return action[0] * 0.0015
def reward(state, action, after): return 100.0 * terminal(after) - 0.1 * action[0] ** 2
def terminal(state): return state[0] >= 0.45 and state[1] >= 0
"""
POLE = """
import math
def step(state, action):
    x, v, angle, spin = state
    cos, sin = math.cos(angle), math.sin(angle)
    push = ((10.0 if action == 1 else -10.0) + 0.05 * spin * spin * sin) / 1.1
    turn = (9.8 * sin - cos * push) / (0.5 * (4 / 3 - 0.1 * cos * cos / 1.1))
    return [x + 0.02 * v, v + 0.02 * (push - 0.05 * turn * cos / 1.1), angle + 0.02 * spin, spin + 0.02 * turn]
def reward(state, action, after): return 1.0
def terminal(state): return abs(state[0]) > 2.4 or abs(state[2]) > 0.20943951
"""

# By world: the arguments of gymnasium.make, a right model, and the edits that make it wrong.
WORLDS: dict[str, tuple[dict[str, Any], str, dict[str, tuple[str, str]]]] = {
    "Taxi-v3": ({}, TAXI, {
        "half the fine": ("-10.0", "-5.0"),
        "a larger fare": ("20.0", "30.0"),
        "sets down only at the goal": ("(row, col) in STOPS", "(row, col) == STOPS[goal]"),
        "one wall missing": ("(1, 1), ", ""),
        "a stop misplaced": ("(4, 3)]", "(4, 4)]"),
    }),
    "CliffWalking-v1": ({"max_episode_steps": 50}, CLIFF, {
        "half the fine": ("-100.0", "-50.0"),
        "a fall stays put": ("return 36 if", "return state if"),
        "the cliff ends early": ("<= 46", "<= 45"),
        "no cliff": ("37 <= move", "47 <= move"),
        "no goal": ("state == 47", "state == 48"),
    }),
    "FrozenLake-v1": ({"map_name": "8x8", "is_slippery": False}, LAKE, {
        "an extra hole": ("[19,", "[9, 19,"),
        "a larger prize": ("1.0 if", "10.0 if"),
        "a hole is fined": ("else 0.0", "else -1.0 if after in HOLES else 0.0"),
        "no holes": (" or state in HOLES", ""),
        "the goal misplaced": ("== 63", "== 56"),
    }),
    "MountainCar-v0": ({}, CAR, {
        "no wall": ("0.0 if x == -1.2 and v < 0 else v", "v"),
        "gravity 1% high": ("0.0025", "0.002525"),
        "thrust reversed": ("(action - 1)", "(1 - action)"),
        "no engine": ("* 0.001\n", "* 0.0\n"),
        "actions in the wrong order": ("(action - 1)", "[0, 1, -1][action]"),
    }),
    "MountainCarContinuous-v0": ({"max_episode_steps": 150}, SMOOTH_CAR, {
        "no wall": ("0.0 if x == -1.2 and v < 0 else v", "v"),
        "gravity 2% high": ("0.0025", "0.00255"),
        "twice the cost of effort": ("0.1 *", "0.2 *"),
        "thrust reversed": ("* 0.0015", "* -0.0015"),
        "no engine": ("* 0.0015", "* 0.0"),
    }),
    "CartPole-v1": ({"max_episode_steps": 100}, POLE, {
        "gravity 9.81": ("9.8 *", "9.81 *"),
        "the pole 10% long": ("(0.5 *", "(0.55 *"),
        "force reversed": ("action == 1", "action == 0"),
        "no force": ("10.0 if action == 1 else -10.0", "0.0"),
        "pushes only right": ("else -10.0", "else 10.0"),
    }),
}  # fmt: skip

Policy = Callable[[Any], Any]


def iterate_values(model: dict[str, Any], env: Any) -> list[Policy]:
    """Returns a policy that takes the first of the best actions, and one that takes the last."""
    states, actions = range(env.observation_space.n), range(env.action_space.n)
    after = np.array([[model["step"](s, a) for a in actions] for s in states])
    reward = np.array([[model["reward"](s, a, int(after[s, a])) for a in actions] for s in states])
    goes_on = np.array([not model["terminal"](s) for s in states])
    worth = reward
    for _ in range(200):
        worth = reward + 0.99 * (goes_on * worth.max(axis=1))[after]
    return [lambda s: int(worth[s].argmax()), lambda s: actions[-1 - worth[s, ::-1].argmax()]]


def control(model: dict[str, Any], env: Any) -> list[Policy]:
    """Takes the action after which the model has the car fastest, or the pole most upright."""

    def merit(after: list[float]) -> float:
        return abs(after[1]) if len(after) == 2 else -abs(np.dot(after, [0.02, 0.1, 1.0, 0.3]))

    return [lambda state: max(constants(env), key=lambda action: merit(model["step"](state.tolist(), action)))]


def constants(env: Any) -> list[Any]:
    if isinstance(env.action_space, gymnasium.spaces.Discrete):
        return list(range(env.action_space.n))
    return [[-1.0], [0.0], [1.0]]


def mean_return(env: Any, policy: Policy, episodes: int = 16) -> float:
    total = 0.0
    for seed in range(episodes):
        state, ended = env.reset(seed=seed)[0], False
        while not ended:
            state, reward, terminated, truncated, _ = env.step(policy(state))
            total, ended = total + float(reward), terminated or truncated
    return total / episodes


def planned_return(env: Any, text: str) -> float:
    model: dict[str, Any] = {}
    exec(text, model)
    plan = iterate_values if isinstance(env.observation_space, gymnasium.spaces.Discrete) else control
    return float(np.mean([mean_return(env, policy) for policy in plan(model, env)]))


def holding(action: Any) -> Policy:
    return lambda _: action


def main() -> None:
    rows = []
    for name, (arguments, right, edits) in WORLDS.items():
        env = gymnasium.make(name, **arguments)
        best = planned_return(env, right)
        floor = max(mean_return(env, holding(action), 2) for action in constants(env))
        world = f"gym:{name}:" + ",".join(f"{key}={value}" for key, value in arguments.items())
        for fault, (old, new) in edits.items():
            assert old in right, fault
            text = right.replace(old, new)
            loss = (best - planned_return(env, text)) / (best - floor)
            rows.append({"world": world.rstrip(":"), "fault": fault, "text": text, "loss": loss})
    print(json.dumps(rows))


main()
