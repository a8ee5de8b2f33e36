"""Turns a function's arguments into a command line."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ._process import execute
from ._progress import in_notebook
from ._result import Result

if TYPE_CHECKING:
    from ._live import Folder

# The parameters that also take a live object, and what that stands for.
ROLES = {
    "model": "model",
    "base": "model",
    "world": "world",
    "planner": "planner",
    "policy": "planner",
    "log": "log",
    "points": "points",
}


def call(command: str, positional: str, values: dict[str, Any]) -> Result:
    """Run a command. The parameter that is named positional gives its arguments, and the others its flags."""
    line = CommandLine(command, positional, values)
    if command != "audit":
        return line.run()
    if values["report"] is not None or in_notebook():
        return line.run_with_report(values["report"])
    result = line.run()
    fields = dict(result)

    def render() -> str | None:
        """Run again for the report, which is this result's unless a file has changed."""
        again = line.run_with_report(None)
        return again._page if again == fields else None

    result._render = render
    return result


class CommandLine:
    def __init__(self, command: str, positional: str, values: dict[str, Any]) -> None:
        self.command = command
        self.folder: Folder | None = None
        self.has_model_file = False
        given = {name: self.words(name, value) for name, value in values.items() if value is not None}
        if self.folder and self.folder.has_model and self.has_model_file:
            # Trust is for all the models of a command, so beside a file a live model is confined too.
            given.setdefault("read", []).append(self.folder.path)
        elif self.folder and self.folder.has_model:
            given.setdefault("trust", ["true"])
        if "world" not in given and "action_bounds" not in given and hasattr(values.get("log"), "action_space"):
            from ._data import action_bounds

            given["action_bounds"] = self.words("action_bounds", action_bounds(values["log"]))
        self.arguments = given.pop(positional, [])
        self.flags = [f"--{name.rstrip('_').replace('_', '-')}={word}" for name in given for word in given[name]]

    def run(self, *more_flags: str) -> Result:
        rename = self.folder.rename if self.folder else str
        return execute([self.command, *self.flags, *more_flags, "--", *self.arguments], rename)

    def run_with_report(self, path: str | None) -> Result:
        if path is None:
            import tempfile

            with tempfile.TemporaryDirectory() as folder:
                return self.run_with_report(os.path.join(folder, "report.html"))
        result = self.run(f"--report={os.fspath(path)}")
        if os.path.isfile(path):
            with open(path, encoding="utf-8") as page:
                result._page = self.folder.rename_in_page(page.read()) if self.folder else page.read()
        return result

    def words(self, name: str, value: Any) -> list[str]:
        """Return one word for each time that a flag is given."""
        role = ROLES.get(name)
        if isinstance(value, (str, os.PathLike)):
            self.has_model_file |= role == "model" and value not in ("truth", "blind", "filled")
            return [os.fspath(value)]
        if role in ("model", "planner") and isinstance(value, (list, tuple)):
            return [word for item in value for word in self.words(name, item)]
        if role:
            from ._live import Folder

            self.folder = self.folder or Folder()
            return [self.folder.add(role, value)]
        if name.endswith("timeout"):
            return [f"{value.total_seconds() if hasattr(value, 'total_seconds') else value:f}s"]
        if isinstance(value, Mapping):
            return [f"{key}={'+'.join(self.words(name, item))}" for key, item in value.items()]
        items = flatten(value)
        if all(isinstance(item, (str, os.PathLike)) for item in items):
            return list(map(os.fspath, items))
        return [",".join(map(str, items))]


def flatten(value: Any) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [value]
    return [leaf for item in value for leaf in flatten(item)]
