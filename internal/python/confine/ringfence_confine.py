"""Steps into the cage that the Go side built. There is no way back out."""

from __future__ import annotations

import binascii
import ctypes
import os
import resource
from typing import Any

PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2
INSTRUCTION_SIZE = 8
MAX_DESCRIPTORS = 256


class Program(ctypes.Structure):
    """The kernel's struct sock_fprog."""

    _fields_ = [("length", ctypes.c_ushort), ("code", ctypes.c_char_p)]


def enter(orders: dict[str, Any]) -> None:
    """Confine this process, which must have a single thread. Raises unless every part took hold."""
    libc = ctypes.CDLL(None, use_errno=True)

    def call(what: str, function: str, *arguments: int) -> None:
        if getattr(libc, function)(*map(ctypes.c_ulong, arguments)) != 0:
            raise OSError(f"{what}: {os.strerror(ctypes.get_errno())}")

    descriptors = min(MAX_DESCRIPTORS, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    call("no_new_privs", "prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("Landlock", "syscall", orders["restrict"], orders["ruleset"], 0)
    # This closes the ruleset, and whatever the program that embeds ringfence left inheritable.
    os.closerange(orders["ruleset"], 1 << 16)
    code = binascii.a2b_base64(orders["filter"])
    program = Program(len(code) // INSTRUCTION_SIZE, code)
    call("seccomp", "prctl", PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(program), 0, 0)

    # The filter stops os.system too, but only as a status that is easy to overlook.
    def system(command: object) -> int:
        raise PermissionError(1, os.strerror(1))

    os.system = system
