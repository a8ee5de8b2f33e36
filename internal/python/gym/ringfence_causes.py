"""Names the habit for which an environment is refused."""

from __future__ import annotations

import contextlib
import functools
import inspect
from typing import Any

from ringfence_wire import Stop, orders

# What the innermost environment's reset has returned since this was last cleared.
resets: list[Any] = []


def refusal(reason: str) -> Stop:
    return Stop(f"{orders['name']}: {reason}")


def resets_itself(evidence: str) -> Stop:
    return refusal(
        f"the environment resets itself: {evidence}. Its step must return the state in which the episode ends, "
        f"with terminated or truncated set, and leave the reset to its caller"
    )


def unrepeatable(evidence: str) -> Stop:
    return refusal(
        f"the simulator does not repeat itself: {evidence}. Its noise must come from a generator such as "
        f"self.np_random, and not from a clock or the operating system"
    )


def record_resets(kind: Any) -> None:  # noqa: ANN401
    """Make a class's reset add to `resets`. On an instance, the hook would get into snapshots."""
    reset = kind.reset

    @functools.wraps(reset)
    def recorded(*args: object, **kwargs: object) -> object:
        resets.append(reset(*args, **kwargs))
        return resets[-1]

    kind.reset = recorded


def check_api(layers: list[Any], action: object) -> None:
    """Refuse the API of the old Gym. The outermost layer that answers decides, since a wrapper may convert it."""
    advice = "as in the old Gym; see gymnasium.farama.org/introduction/migration_guide"
    for layer in layers:
        with contextlib.suppress(TypeError):
            inspect.signature(layer.reset).bind(seed=0, **({} if layer is layers[0] else {"options": None}))
            continue
        raise refusal(f"it needs reset(seed=None, options=None), and its reset lacks those arguments, {advice}")
    for layer in layers:
        with contextlib.suppress(Exception):
            start = layer.reset(seed=0)
            if not (isinstance(start, tuple) and len(start) == 2 and isinstance(start[1], (dict, type(None)))):
                raise refusal(f"its reset must return (observation, info), and returns no info, {advice}")
            if len(layer.step(action)) == 4:
                five = "(observation, reward, terminated, truncated, info)"
                raise refusal(f"its step must return {five}, and returns four values, {advice}")
            return
