"""Shows the current task on a terminal or in a notebook, and leaves no trace."""

from __future__ import annotations

import sys
from typing import Any

WIDTH = 24


def in_notebook() -> bool:
    ipython: Any = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class Progress:
    def __init__(self) -> None:
        self.shown = False
        self.output: Any = None  # a notebook's

    def show(self, task: str, done: int, total: int) -> None:
        filled = min(WIDTH, WIDTH * done // max(1, total))
        self.draw(f"{task} |{'█' * filled:{WIDTH}}| {done:,}/{total:,}" if total else f"{task} {done:,}")

    def erase(self) -> None:
        if self.shown:
            self.draw("")

    def draw(self, line: str) -> None:
        self.shown = True
        if self.output:
            self.output.update({"text/plain": line}, raw=True)
        elif in_notebook():
            self.output = sys.modules["IPython.display"].display({"text/plain": line}, raw=True, display_id=True)
        elif sys.stderr and sys.stderr.isatty():
            print(f"\r{line}\033[K", end="", file=sys.stderr, flush=True)
