"""Runs models under plain CPython. Floats travel as their bits, so nothing is lost on the way."""

import contextlib
import io
import json
import struct
import sys
import traceback
import types
import warnings
from typing import Any


def outcome(model: types.ModuleType, row: list[int]) -> dict[str, Any]:
    *state, action = struct.unpack(f"{len(row)}d", struct.pack(f"{len(row)}Q", *row))
    try:
        following = [float(x) for x in model.step(state, int(action))]
        numbers = [*following, float(model.reward(list(following)))]
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<model>"]
        kind = next(c for c in type(error).__mro__ if c.__module__ in ("builtins", "model"))
        return {"Raised": kind.__name__, "Line": frames[-1].lineno if frames else 0}
    return {"Bits": struct.unpack(f"{len(numbers)}Q", struct.pack(f"{len(numbers)}d", *numbers))}


def run(job: dict[str, Any]) -> list[dict[str, Any]]:
    model = sys.modules["model"] = types.ModuleType("model")
    with contextlib.redirect_stdout(io.StringIO()):
        exec(compile(job["Text"], "<model>", "exec"), vars(model))
        return [outcome(model, row) for row in job["Inputs"]]


warnings.simplefilter("ignore")
print(json.dumps([run(job) for job in json.load(sys.stdin)]))
