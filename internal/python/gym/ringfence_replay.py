"""Copies of the environment, and the way to restore a state that always works: reset, and replay."""

from __future__ import annotations

import gc
import math
import resource
import struct
import sys
import types
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import gymnasium as gym
import numpy as np
import ringfence_causes as causes
import ringfence_chance as chance
import ringfence_spaces as spaces
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit
from ringfence_make import make
from ringfence_mask import KeepsMask
from ringfence_wire import Header, Numbers, alive, numbers, orders, reader, rows

# A state's history is the seed of its reset, then every move since. A move is an action and then the key to its noise.
SEED = struct.Struct("Q")
LEGACY_SEEDS = 1 << 32  # np.random.seed takes no more
# Enough live copies for a worker's share of the rollouts that run side by side.
MAX_COPIES, MAX_RESIDENT = 320, 1 << 30

keys = chance.Keys()


def contents(root: object, skip: type = types.ModuleType) -> Iterator[Any]:
    """Yield the objects that the root holds, short of code, what belongs to modules, and a kind to skip."""
    seen, pending = set(), [root]
    while pending:
        x = pending.pop()
        if id(x) not in seen and not isinstance(x, (type, types.ModuleType, str, int, skip)):
            seen.add(id(x))
            yield x
            pending += x.__closure__ or () if isinstance(x, types.FunctionType) else gc.get_referents(x)


def generator_paths(owner: object, seen: set[int], depth: int = 3) -> Iterator[tuple[str, ...]]:
    """Yield the chains of attributes that lead from an object to a generator."""
    for name, x in getattr(owner, "__dict__", {}).items():
        if chance.generators([x]):
            yield (name,)
        elif depth and id(x) not in seen and not isinstance(x, (type, types.ModuleType, gym.Env)):
            seen.add(id(x))
            yield from ((name, *path) for path in generator_paths(x, seen, depth - 1))


def prepare(recipe: Header) -> None:
    """Import the environment's code, and watch the generators that its modules keep."""
    chance.own_seeds()
    sys.path.insert(0, orders["folder"])
    env = Copy(recipe).env
    causes.record_resets(type(env.unwrapped))
    env.close()
    gc.collect()
    chance.watch_all()


class Copy:
    """One instance of the environment, with every seed in our hands."""

    def __init__(self, recipe: Header) -> None:
        chance.entropy.seed(0)
        chance.reseed(chance.watched, 0)
        env = make(recipe)
        self.limit = math.inf  # of the outermost wrappers, which the caller of step must keep to
        while type(env) in (TimeLimit, OrderEnforcing, PassiveEnvChecker):  # they change no transition
            self.limit = min(self.limit, vars(env).get("_max_episode_steps", math.inf))
            env = vars(env)["env"]
        if recipe["mask"]:
            env = KeepsMask(env, recipe["mask"])
        self.env, self.layers = env, layers(env)
        self.state_layout = spaces.layout(env.observation_space, "observation")
        self.action_layout = spaces.layout(env.action_space, "action")
        self.read = reader(self.state_layout, "the observation")
        self.bounds = spaces.bounded([layer.action_space for layer in self.layers])
        self.ranges = spaces.ranges(self.bounds)
        self.size = len(self.state_layout["Kinds"])
        for layer in self.layers:
            layer.action_space.seed(0)
            layer.observation_space.seed(0)
            for box in filter(spaces.is_continuous, spaces.leaves(layer.action_space)):
                # The environment gets the very numbers that the model gets, and `contains` accepts them.
                # A class may share one space among its instances, so an earlier copy may have widened it.
                box.dtype = vars(box)["low"].dtype if recipe["narrow"] else np.dtype(np.float64)
        self.build = spaces.action_builder(env.action_space, int if recipe["narrow"] else np.int64)
        self.inner = chance.generators(contents(env))
        self.lasting = chance.watched + self.inner
        self.paths: list[tuple[object, tuple[str, ...]]] | None = None  # known after the first reset
        self.observation: object = None
        self.reward: object = None

    def generators(self) -> list[Any]:
        """Return all that a step could draw from. A reset usually replaces the environment's own."""
        found = []
        for x, path in self.paths or ():
            held: object = x
            for name in path:
                held = getattr(held, name, None)
            found.append(held)
        return [chance.entropy, *self.lasting, *found]

    def reset(self, seed: int) -> list[float]:
        chance.reseed(chance.watched + self.inner, seed)
        try:
            self.observation, _ = self.env.reset(seed=seed)
        except ValueError:
            if seed < LEGACY_SEEDS:
                raise
            return self.reset(seed % LEGACY_SEEDS)
        causes.resets.clear()
        if self.paths is None:
            seen: set[int] = set()
            self.paths = [(layer, path) for layer in self.layers for path in generator_paths(layer, seen)]
        return self.read(self.observation)

    def mask(self) -> list[bool]:
        """Return which actions are legal now, or nothing if all are."""
        return self.env.action_mask if isinstance(self.env, KeepsMask) else []

    def make_move(self, move: Numbers) -> Any:  # noqa: ANN401
        if keys.drawing:
            keys.use(self.generators(), move[-1])
        return self.env.step(self.build(move[:-1]))

    def step(self, move: Numbers) -> Numbers:
        """Return the observation, the reward, and 1 or 0 for each of terminated and truncated."""
        seen, reward, terminated, truncated, _ = self.make_move(move)
        self.observation, self.reward = seen, reward
        if causes.resets:
            self.check_own_reset(terminated or truncated)
        if type(seen) is np.ndarray and seen.shape == (self.size,):
            seen = seen.tolist()
        else:
            seen = self.read(seen)
        if not isinstance(reward, (float, int)):
            (reward,) = numbers(reward, 1, "the reward")
        return (*seen, float(reward), 1.0 if terminated else 0.0, 1.0 if truncated else 0.0)

    def check_own_reset(self, ended: bool) -> None:
        """Refuse a step that showed a new start in place of the end of an episode. Its other resets do no harm."""
        start, _ = causes.resets.pop()
        transformed = any(isinstance(layer, gym.ObservationWrapper) for layer in self.layers)
        transformed |= self.env.observation_space != self.env.unwrapped.observation_space
        if ended and (transformed or self.read(start) == self.read(self.observation)):
            raise causes.resets_itself("the step that ends an episode calls reset, and shows the new start")

    def watched(self) -> AbstractContextManager[None]:
        """Return a block for steps, which raises chance.Unkeyed if their keys did not decide their draws."""
        return keys.watching(self.generators)

    def replay(self, history: bytes) -> Copy:
        self.reset(*SEED.unpack_from(history))
        if len(history) > SEED.size:
            with self.watched():
                self.advance(history[SEED.size :])
        return self

    def advance(self, moves: bytes) -> Copy:
        """Make moves that are known not to end the episode."""
        for move in alive(rows(moves, len(self.ranges) + 1)) if moves else ():
            self.observation, _, terminated, truncated, _ = self.make_move(move)
            if terminated or truncated:
                raise causes.unrepeatable("the same seed and actions ended an episode sooner than before")
        causes.resets.clear()
        return self


def layers(env: gym.Env[Any, Any]) -> list[gym.Env[Any, Any]]:
    """Return the wrappers from the outside in, then the environment itself."""
    return [env, *layers(env.env)] if isinstance(env, gym.Wrapper) else [env]


class CopyPool:
    """Keeps copies where they last stopped, so that a rollout in progress needs no replay."""

    def __init__(self, recipe: Header) -> None:
        self.recipe, self.independent = recipe, recipe["independent"]
        self.scratch = Copy(recipe)
        self.live: dict[bytes, Copy] = {}  # by history, the least recently used first
        self.free: list[Copy] = []

    def borrow(self) -> Copy:
        """Return a copy for work whose last state nobody will want."""
        if not self.independent:
            self.live.clear()
        return self.scratch

    def take(self, history: bytes) -> Copy:
        """Return a copy at the end of the history, to be given back with `keep`."""
        return self.live.pop(history, None) or self.spare().replay(history)

    def spare(self) -> Copy:
        if not self.independent:
            return self.borrow()
        if self.free:
            return self.free.pop()
        resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        if self.live and (len(self.live) >= MAX_COPIES or resident > MAX_RESIDENT):
            return self.live.pop(next(iter(self.live)))
        return Copy(self.recipe)

    def keep(self, copy: Copy, history: bytes, going_on: bool) -> None:
        if going_on and history not in self.live:
            self.live[history] = copy
        elif self.independent:
            self.free.append(copy)
