"""Searches a real Gymnasium environment for a transition on which a model departs from it.

Reads a JSON list of {world, model, unrounded}, and writes a list with a departure or "" for each.
"""

import itertools
import json
import random
import sys
from typing import Any

import gymnasium as gym
import numpy as np

STEPS = 6000


def make(world: str) -> gym.Env[Any, Any]:
    if world.startswith("gym:"):
        _, name, *knobs = world.split(":")
        return gym.make(name, **({"is_slippery": False} if knobs else {}))
    names: dict[str, Any] = {}
    exec(world, names)
    env: gym.Env[Any, Any] = names["World"]()
    return env


def is_right(model: dict[str, Any], state: Any, action: Any, want: list[float], done: bool) -> bool:
    try:
        after = model["step"](np.asarray(state).tolist(), np.asarray(action).tolist())
        got = [*np.ravel(after), model["reward"](after)]
        close = all(abs(a - b) <= 1e-5 + 1e-5 * abs(a) for a, b in zip(want, got, strict=True))
        return close and model["terminal"](after) == done
    except (ArithmeticError, ValueError):
        return False


def search(job: dict[str, Any]) -> str:
    """Play episodes that hold each action for a while, since those go far and meet thresholds exactly."""
    env, rng = make(job["world"]), random.Random(0)
    model: dict[str, Any] = {}
    exec(job["model"], model)
    space = env.action_space
    actions: list[Any] = (
        list(range(int(space.n)))
        if isinstance(space, gym.spaces.Discrete)
        else [np.array(a) for a in itertools.product([-1.0, 0.0, 1.0], repeat=2)]
    )
    ended, action = True, actions[0]
    for seed in range(STEPS):
        if ended:
            shown, _ = env.reset(seed=seed)
            patience = rng.choice([1, 3, 10, 40])
        if ended or rng.randrange(patience) == 0:
            action = rng.choice(actions)
        states = [shown, vars(env.unwrapped)["state"]] if job["unrounded"] else [shown]
        shown, reward, done, truncated, _ = env.step(action)
        want = [*np.ravel(shown).tolist(), float(reward)]
        if not any(is_right(model, state, action, want, done) for state in states):
            return f"from {states} under {action}, the environment gives {want}, {done}"
        ended = done or truncated
    return ""


json.dump([search(job) for job in json.load(sys.stdin)], sys.stdout)
