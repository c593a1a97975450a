"""What a helper process owes the one that holds the lock."""

import ctypes
import platform
import signal

_PR_SET_PDEATHSIG = 1


def die_with_parent() -> None:
    """Or a helper would go on working after `kill -9` had freed the run's lock."""
    if platform.system() == "Linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
