"""What the keywords take."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, SupportsFloat, Union

if TYPE_CHECKING:
    from datetime import timedelta

Text = Union[str, "os.PathLike[str]"]
Texts = Union[Text, Sequence[Text]]
Numbers = Union[SupportsFloat, Iterable[Any], str]
Duration = Union[float, str, "timedelta"]  # a number is of seconds
Columns = Union[Mapping[str, Union[str, Sequence[str]]], Texts]

# Each of these is a name, a path or a live object, which can be of any class.
Model = object
World = object
Planner = object
Log = object
Points = object
