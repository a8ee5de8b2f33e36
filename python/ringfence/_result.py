"""A command's JSON, as attributes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class Fields(dict[str, Any]):
    """A JSON object, whose keys are also attributes. Write `class_` for the key `class`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name.removesuffix("_")]
        except KeyError:
            raise AttributeError(f"there is no field {name!r}, only {', '.join(self)}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class Result(Fields):
    """What a command found. It prints as the command does, and is true if the command's exit status is 0."""

    exit_status: int
    _text: str
    _page: str | None = None
    _render: Callable[[], str | None] | None = None

    def check(self, *verdicts: str) -> Result:
        """Assert that the answer is positive, or else that an audit's verdict is one of these."""
        __tracebackhide__ = True  # for pytest
        if verdicts and self.verdict not in verdicts:
            raise AssertionError(f"the verdict is not {' or '.join(verdicts)}\n{self}")
        if not verdicts and not self:
            raise AssertionError(str(self))
        return self

    def __bool__(self) -> bool:
        return self.exit_status == 0

    def __repr__(self) -> str:
        return self._text.rstrip("\n")

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_render": None}

    def _repr_html_(self) -> str:
        from html import escape

        if self._page is None and self._render:
            self._page, self._render = self._render(), None
        if self._page is None:
            return f"<pre>{escape(repr(self))}</pre>"
        # In a frame, the report's styles and the notebook's leave each other alone.
        style = "width: 100%; height: 48rem; border: 0; resize: vertical"
        return f'<iframe title="ringfence report" sandbox style="{style}" srcdoc="{escape(self._page)}"></iframe>'
