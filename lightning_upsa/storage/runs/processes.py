"""Tie the life of a worker process to that of its parent, which holds the run's lock."""

import ctypes
import platform
import signal

_PR_SET_PDEATHSIG = 1


def die_with_parent() -> None:
    """Have Linux kill this process when its parent dies.

    Otherwise a worker would go on after `kill -9` had freed the run's lock.
    """
    if platform.system() == "Linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
