"""Runs the real environment from the states of its compiled form, which are rows of numbers. See envspec.Place."""

# ruff: noqa: B905 (Python 3.9 has no strict zip)
from __future__ import annotations

import builtins
import collections
import contextlib
import functools
import inspect
import struct
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import ringfence_causes as causes
import ringfence_scripted as scripted
import ringfence_spaces as spaces
from gymnasium.wrappers import PassiveEnvChecker
from ringfence_describe import GENERATORS, Description, attributes, is_number, type_name
from ringfence_replay import Copy
from ringfence_wire import Faults, Header, Reply, alive, rows

UNBOUND = object()
CONTAINERS: dict[str, Any] = {
    "list": list,
    "deque": collections.deque,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
}


class UnfitError(Exception):
    """A value has none of the forms that the compiler found for its place."""


def contents(x: Any) -> tuple[Any, ...]:  # noqa: ANN401
    if isinstance(x, np.ndarray):
        return tuple(x.flat)
    if isinstance(x, (tuple, list, collections.deque)):
        return tuple(x)
    if isinstance(x, (set, frozenset)):
        return tuple((item, None) for item in sorted(x, key=repr))
    return tuple(x.items() if isinstance(x, dict) else sorted(attributes(x).items()))


def refill(x: Any, items: tuple[Any, ...]) -> None:  # noqa: ANN401
    if isinstance(x, np.ndarray):
        x.flat = items
    elif isinstance(x, (list, collections.deque)):
        x.clear()
        x.extend(items)
    elif isinstance(x, (dict, set)):
        x.clear()
        x.update(dict(items))
    else:
        for name, value in items:
            assign(x, name, value)


def assign(owner: object, name: str, value: object) -> None:
    if value is not UNBOUND:
        object.__setattr__(owner, name, value)
    elif name in attributes(owner):
        object.__delattr__(owner, name)


def number_type(name: str) -> Any:  # noqa: ANN401
    return {"bool": bool, "int": int, "float": float}.get(name) or np.dtype(name.removeprefix("numpy.")).type


def has_inputs(shape: Header) -> bool:
    forms = shape["forms"] or ()
    return shape["number"] >= 0 or any(f["flag"] >= 0 or any(map(has_inputs, f["parts"] or ())) for f in forms)


def arrays_are_scalars() -> bool:
    with contextlib.suppress(TypeError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return float(np.ones(1)) == 1
    return False


class Judge:
    """One copy of the environment, and the description that its compiled form was made from."""

    def __init__(self, recipe: Header) -> None:
        self.copy = Copy(recipe)
        for layer in self.copy.layers:
            if type(layer) is PassiveEnvChecker:  # it only warns, on its first calls
                layer.checked_reset = layer.checked_step = True
        self.description = Description(self.copy.env)
        self.live = self.description.live
        self.copy.reset(0)

    @functools.cached_property
    def generators(self) -> list[tuple[dict[str, Any], str]]:
        modules = [sys.modules.get(type(x).__module__) for x in self.copy.layers]
        return scripted.sites([*self.copy.layers, *self.live, *modules])

    def describe(self, _header: Header, _body: bytes) -> Reply:
        action = self.copy.build([low for low, _ in self.copy.ranges])
        leaves = spaces.leaf_values(self.copy.env.action_space, action)
        types = [type_name(type(x)) for leaf in leaves for x in (leaf.flat if isinstance(leaf, np.ndarray) else [leaf])]
        major = int(np.__version__.split(".")[0])
        signature = {"ArraysAreScalars": arrays_are_scalars()}
        return {"objects": self.description.objects, "action_types": types, "numpy": major, "signature": signature}, b""

    def start(self, header: Header, body: bytes) -> Reply:
        """Give, for each seed, the inputs of the first step."""
        results = []
        for (seed,) in alive(struct.iter_unpack("Q", body)):
            results += self.inputs(header, self.copy.reset(seed))
        return {}, struct.pack(f"{len(results)}d", *results)

    def advance(self, header: Header, body: bytes) -> Reply:
        """Give, for each row of inputs, the outcome, 1 or 0 for truncation, and the inputs of the next step."""
        size, results = self.copy.size, list[float]()
        faults = Faults(size)
        for question in alive(rows(body, header["inputs"] + header["draws"] + 1)):
            row, (*draws, key) = question[: header["inputs"]], question[header["inputs"] :]
            try:
                for place in header["places"]:
                    self.restore(place, row)
                with scripted.following(key, draws, self.generators if draws else []):
                    outcome = self.copy.step([*row[size : size + len(self.copy.ranges)], key])
                results += [*outcome, *(row if any(outcome[-2:]) else self.inputs(header, list(outcome[:size])))]
            except Exception as error:
                causes.resets.clear()
                results += [*faults.outcome(error), 0, *row]
        return faults.reply(struct.pack(f"{len(results)}d", *results))

    def inputs(self, header: Header, observation: list[float]) -> list[float]:
        row = [0.0] * header["inputs"]
        if "live" not in header:
            header["live"] = [place for place in header["places"] if has_inputs(place["shape"])]
        for place in header["live"]:
            owner, name = self.live[place["object"]], place["attribute"]
            self.read(place["shape"], attributes(owner).get(name, UNBOUND) if name else contents(owner), row)
        row[: len(observation)] = observation
        return row

    def read(self, shape: Header, x: Any, row: list[float]) -> None:  # noqa: ANN401
        if not shape["forms"]:
            return
        form = next((form for form in shape["forms"] if self.fits(form, x)), None)
        if form is None:
            raise UnfitError(f"it came to hold a {type_name(type(x))} that the compiler did not foresee")
        if form["flag"] >= 0:
            row[form["flag"]] = 1
        if is_number(x) and shape["number"] >= 0:
            row[shape["number"]] = float(x)
        if not form["parts"]:
            return
        items = x if type(x) is tuple else [contents(x)]
        for part, item in zip(form["parts"], self.arranged(form["parts"], items) if shape["set"] else items):
            self.read(part, item, row)

    def arranged(self, parts: list[Header], items: Sequence[object]) -> list[object]:
        """Put the items of a set in an order in which each fits its part, by augmenting paths."""
        chosen: dict[int, int] = {}  # the item of each part

        def place(item: int, tried: set[int]) -> bool:
            for i, part in enumerate(parts):
                if i not in tried and self.covers(part, items[item]):
                    tried.add(i)
                    if i not in chosen or place(chosen[i], tried):
                        chosen[i] = item
                        return True
            return False

        if not all(place(item, set()) for item in range(len(items))):
            raise UnfitError("a set came to hold an item that the compiler did not foresee")
        return [items[chosen[i]] for i in range(len(parts))]

    def covers(self, shape: Header, x: Any) -> bool:  # noqa: ANN401
        form = next((form for form in shape["forms"] or () if self.fits(form, x)), None)
        if form is None or not form["parts"]:
            is_constant = form and is_number(x) and shape["number"] < 0 and "text" in form["example"]
            return form is not None and not (is_constant and x != float(form["example"]["text"]))
        return all(map(self.covers, form["parts"], x if type(x) is tuple else [contents(x)]))

    def fits(self, form: Header, x: Any) -> bool:  # noqa: ANN401, PLR0911
        example = form["example"]
        kind = example["type"]
        if kind == "same":
            same = self.live[example["items"][0]]
            return x is same or (inspect.ismethod(x) and x == same)
        if kind in ("none", "unbound"):
            return x is (None if kind == "none" else UNBOUND)
        if kind == "str":
            return isinstance(x, str) and x == example.get("text", "")
        if kind == "tuple":
            return type(x) is tuple and len(x) == len(form["parts"] or ())
        if kind == "generator":
            return type(x) in GENERATORS
        if id(x) in self.description.places and kind != "record":
            return False
        if kind in ("instance", "record"):
            return type(x) is self.live[example["items"][0]]
        if kind == "array":
            is_array = isinstance(x, np.ndarray) and list(x.shape) == example.get("shape", [])
            return is_array and type_name(x.dtype.type) == example["kind"]
        return isinstance(x, CONTAINERS[kind]) if kind in CONTAINERS else bool(type_name(type(x)) == kind)

    def restore(self, place: Header, row: Any) -> None:  # noqa: ANN401
        if not place["shape"]["forms"]:
            return
        owner, name = self.live[place["object"]], place["attribute"]
        value = self.build(place["shape"], row)
        if name:
            assign(owner, name, value)
        else:
            refill(owner, value)

    def build(self, shape: Header, row: Any) -> Any:  # noqa: ANN401
        """Make the flagged form, or else the first that holds the numbers, among those that the program confuses."""
        if not shape["forms"]:
            return ()  # the contents of a container that no step reads
        flagged = [form for form in shape["forms"] if form["flag"] >= 0 and row[form["flag"]]]
        for form in flagged or [form for form in shape["forms"] if form["flag"] < 0]:
            with contextlib.suppress(UnfitError, OverflowError, ValueError):
                return self.make(form, None if shape["number"] < 0 else row[shape["number"]], row)
        raise UnfitError("it was asked to step from a state that it cannot hold")

    def make(self, form: Header, number: float | None, row: Any) -> Any:  # noqa: ANN401, PLR0911
        example, parts = form["example"], [self.build(part, row) for part in form["parts"] or ()]
        kind = example["type"]
        if kind in ("none", "unbound", "str", "tuple"):
            return {"none": None, "unbound": UNBOUND, "str": example.get("text", ""), "tuple": tuple(parts)}[kind]
        if kind == "generator":
            makers = {name: kind for kind, name in GENERATORS.items() if kind is not np.random.Generator}
            return makers.get(example["kind"], np.random.default_rng)(0)  # no result depends on it
        if kind == "same":
            return self.live[example["items"][0]]
        if kind == "deque":
            return collections.deque(parts[0], None if example["text"] == "-1" else int(example["text"]))
        if kind == "dict" and "text" in example:
            return collections.defaultdict(vars(builtins)[example["text"]], parts[0])
        if kind in CONTAINERS:
            return CONTAINERS[kind](parts[0] if kind == "list" else dict(parts[0]))
        if kind == "array":
            return np.array(parts[0], number_type(example["kind"])).reshape(example.get("shape", ()))
        if kind == "record":
            return self.live[example["items"][0]](*parts[0])
        if kind == "instance":
            made = self.live[example["items"][0]].__new__(self.live[example["items"][0]])
            refill(made, parts[0])
            return made
        value = number_type(kind)(float(example.get("text", 0)) if number is None else number)
        if number is not None and float(value) != number == number:
            raise UnfitError
        return value
