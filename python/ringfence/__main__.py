"""`python -m ringfence` is the command."""

import os
import sys

from ._process import binary

os.execv(binary(), ["ringfence", *sys.argv[1:]])
