"""Plays each list of actions in a fresh copy of a world, as its author would, and prints the rewards and positions."""

import json
import sys
from typing import Any


def play(text: str, actions: list[float]) -> list[list[float]]:
    world: dict[str, Any] = {}
    exec(text, world)
    env = world["Environment"]() if "Environment" in world else None
    state, steps = [0.0], []
    for action in actions:
        if env:
            env.set_state(list(state))
            state, reward, done = env.step(action)
        else:
            state = world["step"](list(state), action)
            reward, done = world["reward"](state), False
        steps.append([float(state[0]), float(reward)])
        if done:
            break
    return steps


texts, plans = json.load(sys.stdin)
print(json.dumps([[play(text, actions) for actions in plans] for text in texts]))
