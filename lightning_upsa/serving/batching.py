"""A queue with one worker, which searches the texts of like requests together."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

BATCH = 64  # texts, after which no further request joins


class Full(Exception):
    """The queue has no room."""


@dataclass(eq=False)
class Job:
    options: dict[str, Any]
    texts: list[str]
    future: Future[list[Any]] = field(default_factory=Future)


class Batcher:
    def __init__(self, work: Callable[..., list[Any]], room: int) -> None:
        """`work(texts, **options)` gives one answer for each text. At most `room` requests wait."""
        self.work, self.room, self._jobs = work, room, list[Job]()
        self._lock, self._worker = threading.Lock(), ThreadPoolExecutor(1)

    @property
    def waiting(self) -> list[Job]:
        return [job for job in self._jobs if not job.future.cancelled()]

    def submit(self, options: dict[str, Any], texts: list[str]) -> Future[list[Any]]:
        """To cancel the future gives up its place."""
        with self._lock:
            if len(self.waiting) >= self.room:
                raise Full
            self._jobs = [*self.waiting, job := Job(options, texts)]
        self._worker.submit(self._serve_oldest)
        return job.future

    def _serve_oldest(self) -> None:
        batch, size = list[Job](), 0
        with self._lock:
            for job in [job for job in self._jobs if job.options == self._jobs[0].options]:
                if size < BATCH:
                    self._jobs.remove(job)
                    batch, size = [*batch, job], size + len(job.texts)
        if batch := [job for job in batch if job.future.set_running_or_notify_cancel()]:
            self._serve(batch)

    def _serve(self, batch: list[Job]) -> None:
        try:
            answers = iter(self.work([text for job in batch for text in job.texts], **batch[0].options))
        except Exception as error:
            for job in batch:  # so that one client's text fails no other's
                self._serve([job]) if len(batch) > 1 else job.future.set_exception(error)
        else:
            for job in batch:
                job.future.set_result([next(answers) for _ in job.texts])
