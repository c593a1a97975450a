"""Search in one process for each core. A search is many small operations, so threads mostly wait for Python."""

import multiprocessing
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from multiprocessing.connection import Connection

import torch

from lightning_upsa.errors import Unavailable
from lightning_upsa.search.proposers.pool import Pool
from lightning_upsa.storage.runs.processes import die_with_parent

MIN_SENTENCES = 32  # sentences for each process. With fewer, threads do as well.
Fill = Callable[[Sequence[Pool]], None]


def processes() -> int:
    """Return how many processes may share a batch: torch's thread count on Linux, and 1 elsewhere."""
    return torch.get_num_threads() if sys.platform == "linux" else 1


def fill_in_parallel(fill: Fill, pools: Sequence[Pool]) -> None:
    """Call `fill` on the pools, shared among forked processes if there are enough pools.

    The processes share the loaded models. No result depends on its batch, so none depends on how they are shared.
    """
    if (count := processes()) == 1 or len(pools) < MIN_SENTENCES * count:
        return fill(pools)
    context, pipes = multiprocessing.get_context("fork"), []
    with ExitStack() as stack:
        torch.set_num_threads(1)  # OpenMP's threads do not survive a fork
        stack.callback(torch.set_num_threads, count)
        for index in range(1, count):
            ours, theirs = context.Pipe(duplex=False)
            process = context.Process(target=_fill_in_worker, args=(fill, pools[index::count], theirs))
            with theirs, warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of idle threads
                process.start()
            for step in (process.join, process.kill, ours.close):
                stack.callback(step)
            pipes.append(ours)
        fill(pools[::count])
        for index, reader in enumerate(pipes, 1):
            try:
                filled = reader.recv()
            except EOFError:
                raise Unavailable("a process died, perhaps for lack of memory: set OMP_NUM_THREADS=1") from None
            if isinstance(filled, Exception):
                raise filled
            for pool, done in zip(pools[index::count], filled, strict=True):
                vars(pool).update(vars(done))


def _fill_in_worker(fill: Fill, pools: Sequence[Pool], pipe: Connection) -> None:
    die_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports it
    try:
        fill(pools)
        pipe.send(pools)
    except Exception as error:
        pipe.send(error)
