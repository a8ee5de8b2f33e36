"""Legal actions, from an environment that offers an action mask and refuses the actions that it leaves out.

A wrapper keeps the mask as an attribute. So it is state like any other, to snapshots and to the compiler.
"""

from __future__ import annotations

import contextlib
import random
from typing import Any

import gymnasium as gym

TRIALS, LONGEST_TRIAL = 48, 256


class KeepsMask(gym.Wrapper):  # type: ignore[type-arg]
    def __init__(self, env: gym.Env[Any, Any], source: str) -> None:
        super().__init__(env)
        self.source = source
        self.action_mask: list[bool] = []

    def keep(self, observation: Any, info: dict[str, Any]) -> None:  # noqa: ANN401
        if self.source == "method":
            mask = self.env.get_wrapper_attr("action_masks")()
        elif self.source == "info":
            mask = info["action_mask"]
        else:
            mask = observation["action_mask"]
        self.action_mask = [bool(allowed) for allowed in mask]

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:  # noqa: ANN401, ARG002
        observation, info = self.env.reset(seed=seed)
        self.keep(observation, info)
        return observation, info

    def step(self, action: Any) -> Any:  # noqa: ANN401
        observation, reward, terminated, truncated, info = self.env.step(action)
        if not (terminated or truncated):
            self.keep(observation, info)
        return observation, reward, terminated, truncated, info


def enforced_mask(env: gym.Env[Any, Any]) -> str:
    """Return where the mask is, if the environment raises on an action that it leaves out, or else nothing."""
    space = env.action_space
    if not isinstance(space, gym.spaces.Discrete) or space.start:
        return ""
    with contextlib.suppress(Exception):  # the trial episodes report a broken environment
        observation, info = env.reset(seed=0)
        for source in ("info", "observation", "method"):
            masked = KeepsMask(env, source)
            with contextlib.suppress(LookupError, TypeError, AttributeError):
                masked.keep(observation, info)
            if len(masked.action_mask) == space.n:
                return source if any(refuses(masked, seed) for seed in range(TRIALS)) else ""
    return ""


def refuses(env: KeepsMask, seed: int) -> bool:
    """Take some legal actions and then an illegal one, and report whether that raised."""
    stream = random.Random(seed)
    env.reset(seed=seed)
    patience = stream.randrange(1 << seed % 8)
    for t in range(LONGEST_TRIAL):
        legal, illegal = ([a for a, allowed in enumerate(env.action_mask) if allowed == side] for side in (True, False))
        if illegal and t >= patience:
            try:
                env.env.step(stream.choice(illegal))
            except Exception:
                return True
            return False
        if not legal or any(env.step(stream.choice(legal))[2:4]):
            break
    return False
