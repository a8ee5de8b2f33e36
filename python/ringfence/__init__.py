"""Find where a world model is wrong, whether anything can get there, and what it costs a planner.

    ringfence.audit(model, gymnasium.make("Pendulum-v1"), max_cost=0.1).check()

Each function runs the command of the same name, and takes its flags as keywords.
"""

from ._commands import *  # noqa: F403
from ._commands import __version__ as __version__
from ._errors import Error as Error
from ._errors import Timeout as Timeout
from ._result import Fields as Fields
from ._result import Result as Result
