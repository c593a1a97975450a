"""One worker, which requests share in short turns. Texts with the same options are searched together."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

TURN = 4  # sentences of work. A call cannot be interrupted, so only a single text may be more.


class QueueFull(Exception):
    """The queue has no room."""


@dataclass(eq=False)
class Job:
    """One request in the queue, with its answers so far."""

    options: dict[str, Any]
    texts: list[str]
    costs: list[float]
    clock: float  # the queue's virtual time when the job came, plus the work that the job has had since
    taken: int = 0  # how many of its texts have been given a turn
    answers: list[Any] = field(default_factory=list)
    future: Future[list[Any]] = field(default_factory=Future)

    @property
    def due(self) -> float:
        """Return the virtual time at which its next text would be done, if all jobs were served side by side."""
        return self.clock + self.costs[self.taken]


class FairQueue:
    """Self-clocked fair queueing: a short request passes a long one, and none waits for ever."""

    def __init__(self, work: Callable[..., list[Any]], room: int) -> None:
        """Start the worker. `work(texts, **options)` gives one answer for each text. At most `room` requests wait."""
        self.work, self.room = work, room
        self._jobs, self._turn, self._clock = list[Job](), dict[Job, list[str]](), 0.0
        self._changed = threading.Condition()
        threading.Thread(target=self._run, daemon=True).start()  # a daemon, so that no call holds up the exit

    @property
    def waiting(self) -> int:
        """Return how many unfinished requests are not being served right now."""
        with self._changed:
            return sum(not job.future.done() and job not in self._turn for job in self._jobs)

    def submit(self, options: dict[str, Any], texts: list[str], costs: list[float]) -> Future[list[Any]]:
        """Queue a request, and return the future of its answers. Cancelling it drops the texts that are not begun."""
        with self._changed:
            if self.waiting >= self.room:
                raise QueueFull
            job = Job(options, texts, costs, self._clock)
            if not texts:
                job.future.set_result([])
            self._jobs = [one for one in (*self._jobs, job) if not one.future.done()]
            self._changed.notify()
        return job.future

    def _run(self) -> None:
        while True:
            with self._changed:
                self._turn = {}
                self._turn = self._changed.wait_for(self._next)
            self._serve(self._turn)

    def _next(self) -> dict[Job, list[str]]:
        """Return the next turn: the text that is due first, and those with the same options that fit beside it."""
        turn, left = dict[Job, list[str]](), float(TURN)
        ready = self._jobs = [job for job in self._jobs if not job.future.done()]
        while ready:
            job = min(ready, key=lambda one: one.due)
            if not turn:
                self._clock = max(self._clock, job.due)
            turn.setdefault(job, []).append(job.texts[job.taken])
            job.clock, left, job.taken = job.due, left - job.costs[job.taken], job.taken + 1
            alike = (one for one in ready if one.options == job.options and one.taken < len(one.texts))
            ready = [one for one in alike if one.costs[one.taken] <= left]
        return turn

    def _serve(self, turn: dict[Job, list[str]]) -> None:
        """Run one turn and hand out its answers. If it fails, run each of its jobs alone."""
        first = next(iter(turn))
        try:
            answers = iter(self.work([text for texts in turn.values() for text in texts], **first.options))
            shares = {job: [next(answers) for _ in texts] for job, texts in turn.items()}
        except Exception as error:
            if len(turn) == 1:
                with suppress(InvalidStateError):  # its client has left
                    first.future.set_exception(error)
            for job, texts in turn.items():  # so that one client's text fails no other's
                if not job.future.done():
                    self._serve({job: texts})
            return
        for job, share in shares.items():
            job.answers += share
            if len(job.answers) == len(job.texts):
                with suppress(InvalidStateError):
                    job.future.set_result(job.answers)
