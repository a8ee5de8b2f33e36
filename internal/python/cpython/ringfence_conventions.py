"""Turns a module in any of the three conventions into two functions: one transition, and one rollout.

Their source is written out for the sizes at hand. With the components in local variables, a copy
of the state is one list display, and the model's own functions are the only calls in a step.
"""

from __future__ import annotations

import inspect
import math
import textwrap
from collections.abc import Callable
from typing import Any

from ringfence_rewind import Rewind
from ringfence_wire import ARRAY, INTEGER, SCALAR, TUPLE, Header, ResultError, Stop, numbers, orders, whole

TEMPLATE = """
def transition(row):
    {x}, {a}, = row
{body}
    return {y}, r, 1.0 if done else 0.0

def rollout(start, actions, hold):
    {x}, = start
    total = 0.0
    for {a}, in zip(*[iter(actions)] * {action_size}):
        for _ in hold:
{deep_body}
            total += r
            if not isfinite({y_sum}) and not all(map(isfinite, ({y},))):
                return nan
            if done:
                return total
            {x}, = {y},
    return total
"""

READ_STATE = """
if type(n) is ndarray:
    n = n.tolist()
if type(n) is list and len(n) == {size}:
    {y}, = n
    if not ({y_floats}):
        {y}, = numbers(n, {size}, "the next state", {line})
elif {size} == 1 and type(n) is int:
    y0 = float(n)
else:
    {y}, = numbers(n, {size}, "the next state", {line})
"""

READ_REWARD = """
if type(r) is not float:
    r = float(r) if isinstance(r, (int, float)) else numbers(r, 1, "the reward", {line})[0]
"""


def parts(result: Any, form: str, line: int) -> Any:  # noqa: ANN401
    """Check that a result is a sequence with as many parts as its form."""
    if isinstance(result, (str, dict)) or not hasattr(result, "__len__") or len(result) != form.count(",") + 1:
        raise ResultError(f"the result must be {form}", line)
    return result


def line_of(function: object) -> int:
    code = getattr(inspect.unwrap(function), "__code__", None)  # type: ignore[arg-type]
    return code.co_firstlineno if code and code.co_filename == orders["name"] else 0


def accepts(function: Callable[..., object], count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:  # a built-in without a signature
        pass
    return True


class Binding:
    """A model's functions behind `transition(row)` and `rollout(start, actions, hold)`."""

    def __init__(self, module: dict[str, Any], signature: Header, numpy: Any) -> None:  # noqa: ANN401
        self.module, self.numpy = module, numpy
        self.rewind: Rewind | None = None
        self.scope: dict[str, Any] = {"numbers": numbers, "parts": parts, "whole": whole, "ndarray": None}
        self.scope.update(isfinite=math.isfinite, nan=math.nan)
        if numpy:
            self.scope.update(array=numpy.array, ndarray=numpy.ndarray)
        state, action = signature["State"], signature["Action"]
        self.size = len(state["Kinds"])
        x, y, a = ([f"{c}{j}" for j in range(len(v["Kinds"]))] for c, v in (("x", state), ("y", state), ("a", action)))
        self.state, self.next, self.action = self.display(state, x), self.display(state, y), self.display(action, a)
        self.words = {
            "x": ", ".join(x),
            "y": ", ".join(y),
            "a": ", ".join(a),
            "y_sum": " + ".join(y) if len(y) < 32 else f"sum(({', '.join(y)}))",
            "y_floats": " and ".join(f"type({name}) is float" for name in y),
        }
        body = "\n".join(self.convention())
        indented = {"body": textwrap.indent(body, " " * 4), "deep_body": textwrap.indent(body, " " * 12)}
        source = TEMPLATE.format(action_size=len(a), **indented, **self.words)
        exec(compile(source, "<ringfence_binding>", "exec"), self.scope)
        self.transition, self.rollout = self.scope["transition"], self.scope["rollout"]

    def display(self, layout: Header, names: list[str]) -> str:
        """Return an expression that builds a fresh value of the layout from these variables."""
        kinds, form = layout["Kinds"], layout["Form"]
        items = ", ".join(f"whole({name})" if kinds[j] == INTEGER else name for j, name in enumerate(names))
        if form == SCALAR:
            return items
        if form == TUPLE:
            return f"({items},)"
        if form != ARRAY:
            return f"[{items}]"
        shape = layout["Shape"] or [len(names)]
        if self.numpy:
            return f"array(({items},))" + (f".reshape({shape})" if len(shape) > 1 else "")
        nested = items.split(", ")
        for length in reversed(shape):
            nested = [f"[{', '.join(nested[i : i + length])}]" for i in range(0, len(nested), length)]
        return nested[0]

    def convention(self) -> list[str]:
        """Return statements that set the next state, `r` and `done`."""
        defined = {name for name, value in self.module.items() if callable(value)}
        if {"step", "reward"} <= defined:
            return self.functions("terminal" in defined)
        if {"transition", "reward_func"} <= defined:
            return self.worldcoder()
        if "Environment" in defined:
            return self.environment()
        for have, lack in (("step", "reward"), ("transition", "reward_func")):
            if have in defined:
                raise Stop(f"{self.where(self.module[have])}: the model defines {have} but no {lack}")
        raise Stop(
            f"{orders['name']}: a model defines step and reward, or transition and reward_func, or class Environment"
        )

    def functions(self, terminal: bool) -> list[str]:
        step = self.take("step", self.module["step"], "state, action")
        func = self.module["reward"]
        long = accepts(func, 3) and (not accepts(func, 1) or [*inspect.signature(func).parameters][1:2] == ["action"])
        reward = self.take("reward", func, "state, action, next_state" if long else "next_state")
        if terminal:
            self.take("terminal", self.module["terminal"], "state")
        return [
            f"n = step({self.state}, {self.action})",
            self.read_state(step),
            f"r = reward({self.state}, {self.action}, {self.next})" if long else f"r = reward({self.next})",
            READ_REWARD.format(line=reward),
            f"done = terminal({self.next})" if terminal else "done = False",
        ]

    def worldcoder(self) -> list[str]:
        step = self.take("step", self.module["transition"], "state, action")
        reward = self.take("reward", self.module["reward_func"], "state, action, next_state")
        return [
            f"n = step({self.state}, {self.action})",
            self.read_state(step),
            f"o = reward({self.state}, {self.action}, {self.next})",
            f"r, done = o if type(o) is tuple and len(o) == 2 else parts(o, '(reward, done)', {reward})",
            READ_REWARD.format(line=reward),
        ]

    def environment(self) -> list[str]:
        if not accepts(self.module["Environment"], 0):
            raise Stop(f"{self.where(self.module['Environment'].__init__)}: Environment() must need no arguments")
        instance = self.module["Environment"]()
        for name in ("set_state", "step"):
            if not callable(getattr(instance, name, None)):
                raise Stop(f"{orders['name']}: class Environment has no method {name}")
        self.take("set_state", instance.set_state, "state")
        step = self.take("step", instance.step, "action")
        self.rewind = Rewind(instance)
        self.scope["restores"] = self.rewind.restores
        return [
            "for restore in restores: restore()",
            f"set_state({self.state})",
            f"o = step({self.action})",
            f"n, r, done = o if type(o) is tuple and len(o) == 3 else parts(o, '(next_state, reward, done)', {step})",
            self.read_state(step),
            READ_REWARD.format(line=step),
        ]

    def read_state(self, line: int) -> str:
        return READ_STATE.format(size=self.size, line=line, **self.words)

    def take(self, name: str, function: Callable[..., object], parameters: str) -> int:
        """Give the statements a function under this name, and return its line."""
        if not accepts(function, parameters.count(",") + 1):
            raise Stop(f"{self.where(function)}: {getattr(function, '__name__', name)} must take ({parameters})")
        self.scope[name] = function
        return line_of(function)

    @staticmethod
    def where(function: object) -> str:
        line = line_of(function)
        return f"{orders['name']}:{line}" if line else str(orders["name"])
