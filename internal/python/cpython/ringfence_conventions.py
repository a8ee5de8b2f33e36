"""Turns a module in any of the three conventions into two functions: one transition, and one rollout.

Their source is written out for the sizes at hand. With the components in local variables, a copy
of the state is one list display, and the model's own functions are the only calls in a step.
"""

from __future__ import annotations

import functools
import inspect
import math
import re
import textwrap
from collections.abc import Callable, Iterable
from types import CodeType, FunctionType
from typing import Any

from ringfence_game import Game
from ringfence_rewind import Rewind
from ringfence_wire import Header, ResultError, Stop, display, keys_of, numbers, orders, reader, whole

TEMPLATE = """
def transition(row):
    {x}, {a}, = row
{body}
    return {second}{y}, r, 1.0 if done else 0.0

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


def unsteady(state: Any, kept: tuple[int, str] | None = None) -> Stop:  # noqa: ANN401
    """Return the refusal of a model that gave two answers from one state."""
    cause = "it keeps state between calls, or reads a clock or noise"
    if kept:
        cause = f"it keeps state between calls, perhaps in {kept[1]} on line {kept[0]}"
    return Stop(
        f"{orders['name']}: the model is not deterministic ({cause}): "
        f"from the state [{', '.join(f'{x:.6g}' for x in state[:8])}] the same actions gave different results"
    )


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


def parameter(function: Callable[..., object], index: int) -> str:
    try:
        return [*inspect.signature(function).parameters][index]
    except (ValueError, IndexError):
        return ""


def foreign_code(values: Iterable[object]) -> list[CodeType]:
    """Return the code of the user's functions that these reach, and that the model's file does not hold."""
    found: dict[CodeType, None] = {}
    classes: list[type] = []
    pending = list(values)
    while pending:
        function = getattr(value := pending.pop(), "__func__", value)
        if isinstance(function, FunctionType) and (code := function.__code__) not in found:
            if code.co_filename != orders["name"] and "-packages/" not in code.co_filename:
                found[code] = None
                classes += type(getattr(value, "__self__", None)).__mro__
                scopes = [function.__globals__, *map(vars, classes)]
                pending += [scope.get(name) for scope in scopes for name in code.co_names]
    return list(found)


def helpers(codes: Iterable[CodeType], entry_points: list[str]) -> set[str]:
    """Return the names that the entry points mention, directly or through other functions."""
    mentions: dict[str, set[str]] = {}

    def collect(code: CodeType) -> set[str]:
        names = {*code.co_names, *code.co_freevars}
        names.update(*(collect(inner) for inner in code.co_consts if isinstance(inner, CodeType)))
        if code.co_flags & inspect.CO_NEWLOCALS:
            mentions.setdefault(code.co_name, set()).update(names)
        return names

    for code in codes:
        collect(code)
    found: set[str] = set()
    pending = list(entry_points)
    while pending:
        more = mentions.get(pending.pop(), set()) - found
        found |= more
        pending += more
    return found


class Binding:
    """A model's functions behind `transition(row)` and `rollout(start, actions, hold)`."""

    def __init__(self, module: dict[str, Any], code: CodeType, terms: Header, numpy: Any) -> None:  # noqa: ANN401
        self.module, self.terms = module, terms
        self.instance: object = None
        self.code = code
        self.called: list[str] = []  # the names of the functions that a transition calls, in order
        self.rewind: Rewind | None = None
        self.scope: dict[str, Any] = {"numbers": numbers, "parts": parts, "whole": whole, "ndarray": None}
        self.scope.update(isfinite=math.isfinite, nan=math.nan)
        if numpy:
            self.scope.update(array=numpy.array, ndarray=numpy.ndarray)
        state, action = terms["signature"]["State"], terms["signature"]["Action"]
        self.size = len(state["Kinds"])
        x, y, a = ([f"{c}{j}" for j in range(len(v["Kinds"]))] for c, v in (("x", state), ("y", state), ("a", action)))
        self.state, self.next = display(state, x, bool(numpy)), display(state, y, bool(numpy))
        self.action = display(action, a, bool(numpy))
        self.words = {
            "x": ", ".join(x),
            "y": ", ".join(y),
            "a": ", ".join(a),
            "second": "r2, " if terms["signature"]["Players"] else "",
            "y_sum": " + ".join(y) if len(y) < 32 else f"sum(({', '.join(y)}))",
            "y_floats": " and ".join(f"type({name}) is float" for name in y),
        }
        body = "\n".join(self.convention())
        indented = {"body": textwrap.indent(body, " " * 4), "deep_body": textwrap.indent(body, " " * 12)}
        source = TEMPLATE.format(action_size=len(a), **indented, **self.words)
        exec(compile(source, "<ringfence_binding>", "exec"), self.scope)
        self.transition, self.rollout = self.scope["transition"], self.scope["rollout"]

    @functools.cached_property
    def mentioned(self) -> set[str]:
        """The names that a transition's code mentions. It is known once the convention is."""
        return self.mentioned_in(self.code)

    def mentioned_in(self, code: CodeType) -> set[str]:
        names = self.terms["entry_points"]
        methods = [getattr(self.instance, name, None) for name in ("step", "set_state")]
        functions = [*map(self.module.get, names), *methods]
        aliases = [getattr(function, "__name__", "") for function in functions]
        return helpers([code, *foreign_code(functions)], names + aliases)

    def convention(self) -> list[str]:
        """Return statements that set the next state, `r` and `done`."""
        defined = {name for name, value in self.module.items() if callable(value)}
        if self.terms["signature"]["Players"]:
            return self.game()
        if {"step", "reward"} <= defined:
            return self.functions() + self.endings(endless=True)
        if {"transition", "reward_func"} <= defined:
            return self.worldcoder() + self.endings(endless=False)
        if "Environment" in defined:
            return self.environment() + self.endings(endless=False)
        for have, lack in (("step", "reward"), ("transition", "reward_func")):
            if have in defined:
                raise Stop(f"{self.where(self.module[have])}: the model defines {have} but no {lack}")
        raise Stop(
            f"{orders['name']}: a model defines step and reward, or transition and reward_func, or class Environment"
        )

    def functions(self) -> list[str]:
        step = self.take("step", self.module["step"], "state, action")
        return [
            f"n = call_step({self.state}, {self.action})",
            self.read_state(step),
            f"r = {self.of_next('reward', self.module['reward'])}",
            READ_REWARD.format(line=line_of(self.module["reward"])),
            "done = False",
        ]

    def game(self) -> list[str]:
        game = self.scope["game"] = Game(self.module, self.terms)
        apply = self.take("apply_action", game.apply, "state, action")
        for role in ("legal", "mover", "over", "returns", "rewards"):
            for name in self.terms["game"][role]:
                if callable(self.module.get(name)):
                    self.take(name, self.module[name], "state")
        return [
            f"n = call_apply_action({self.state}, {self.action})",
            self.read_state(apply),
            f"n = {self.next}",
            "done = game.is_over(n)",
            "r, r2 = game.pay(n, done)",
        ]

    def worldcoder(self) -> list[str]:
        step = self.take("transition", self.module["transition"], "state, action")
        reward = self.take("reward_func", self.module["reward_func"], "state, action, next_state")
        return [
            f"n = call_transition({self.state}, {self.action})",
            self.read_state(step),
            f"o = call_reward_func({self.state}, {self.action}, {self.next})",
            f"r, done = o if type(o) is tuple and len(o) == 2 else parts(o, '(reward, done)', {reward})",
            READ_REWARD.format(line=reward),
        ]

    def environment(self) -> list[str]:
        if not accepts(self.module["Environment"], 0):
            raise Stop(f"{self.where(self.module['Environment'].__init__)}: Environment() must need no arguments")
        instance = self.instance = self.module["Environment"]()
        for name in ("set_state", "step"):
            if not callable(getattr(instance, name, None)):
                raise Stop(f"{orders['name']}: class Environment has no method {name}")
        self.take("set_state", instance.set_state, "state")
        step = self.take("step", instance.step, "action")
        if not self.terms["carry"]:
            self.rewind = Rewind({"self": instance})
            self.scope["restores"] = self.rewind.restores
        return [
            "for restore in restores: restore()" if self.rewind else "",
            f"call_set_state({self.state})",
            f"o = call_step({self.action})",
            f"n, r, done = o if type(o) is tuple and len(o) == 3 else parts(o, '(next_state, reward, done)', {step})",
            self.read_state(step),
            READ_REWARD.format(line=step),
        ]

    def endings(self, endless: bool) -> list[str]:
        """Return statements that also end an episode where a function named like an ending says so.

        The rule is that of the compiler's ending.go.
        """
        terminal = self.module.get("terminal", False)
        if terminal is None:
            return []
        used, calls, unclear = self.mentioned, [], ""
        for name in sorted(filter(re.compile(self.terms["ending"]).match, self.module)):
            function = self.module[name]
            if not callable(function) or isinstance(function, type) or (function is terminal and name != "terminal"):
                continue
            wanted = endless and not callable(terminal)
            offered = wanted and (self.terms["world"] or name[0] != "_")
            if name not in used or (endless and name == "terminal") or (offered and self.takes_state(function)):
                calls.append(self.of_next(name, function))
            elif wanted:
                unclear = name
        if unclear and not calls and self.terms["world"]:
            advice = "may be meant to end episodes; define terminal(state), or set terminal = None"
            raise Stop(f"{self.where(self.module[unclear])}: {unclear} {advice}")
        return [f"done = done or {call}" for call in calls + self.method_endings(used)]

    def takes_state(self, function: Callable[..., object]) -> bool:
        name = parameter(function, 0)
        named = re.match(self.terms["state"], name) or name == parameter(self.module["step"], 0)
        return bool(named) and (accepts(function, 1) or accepts(function, 3))

    def method_endings(self, used: set[str]) -> list[str]:
        calls, cls = [], type(self.instance)
        for name in filter(re.compile(self.terms["ending"]).match, sorted({*dir(cls)} - used)):
            member = getattr(cls, name)
            if isinstance(member, property):
                self.scope["instance"] = self.instance
                calls.append(f"instance.{name}")
            elif callable(member) and not isinstance(member, type):
                method = getattr(self.instance, name)
                if accepts(method, 0):
                    self.scope[f"own_{name}"] = method
                    self.called.append(name)
                    calls.append(f"own_{name}()")
                else:
                    calls.append(self.of_next(name, method, prefix="own"))
        return calls

    def of_next(self, name: str, function: Callable[..., object], prefix: str = "call") -> str:
        """Return the call of a function that takes the next state, alone or after the state and the action."""
        self.scope[f"{prefix}_{name}"] = function
        self.called.append(getattr(function, "__name__", name))
        short = accepts(function, 1)
        if accepts(function, 3) and (not short or parameter(function, 1) == "action"):
            return f"{prefix}_{name}({self.state}, {self.action}, {self.next})"
        if not short:
            raise Stop(f"{self.where(function)}: {name} must take (next_state) or (state, action, next_state)")
        return f"{prefix}_{name}({self.next})"

    def read_state(self, line: int) -> str:
        if keys_of(layout := self.terms["signature"]["State"]):
            self.scope["read_tree"] = reader(layout, "the next state", line)
            return f"{self.words['y']}, = read_tree(n)"
        return READ_STATE.format(size=self.size, line=line, **self.words)

    def take(self, name: str, function: Callable[..., object], parameters: str) -> int:
        """Give the statements a function as call_NAME, and return its line."""
        if not accepts(function, parameters.count(",") + 1):
            raise Stop(f"{self.where(function)}: {name} must take ({parameters})")
        self.scope[f"call_{name}"] = function
        self.called.append(getattr(function, "__name__", name))
        return line_of(function)

    @staticmethod
    def where(function: object) -> str:
        line = line_of(function)
        return f"{orders['name']}:{line}" if line else str(orders["name"])
