"""The small writer in the large one's place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from lightning_upsa.models.small_writer import SmallWriter
from lightning_upsa.states.noise import Noise
from lightning_upsa.writers.brief import Brief
from lightning_upsa.writers.protocol import Draft, Request, Surprise
from lightning_upsa.writers.samples import samples


def asking(text: str) -> str:
    """Its encoder does not learn, so it is told the task as it was in its pretraining."""
    return f"Paraphrase: {text}"


@dataclass(frozen=True)
class Written:
    """A sitting whose drafts are all there from the start."""

    drafts: list[Iterator[Draft]]

    def more(self, counts: Sequence[int]) -> list[list[Draft]]:
        return [list(islice(own, count)) for own, count in zip(self.drafts, counts, strict=True)]

    def surprises(self, answers: Sequence[tuple[int, str]]) -> list[list[Surprise]]:
        return [[] for _ in answers]


@dataclass(frozen=True)
class DistilledWriter:
    model: SmallWriter
    draws: int
    pieces: int = 1024

    def open(self, brief: Brief, requests: Sequence[Request], seed: int, temperature: float) -> Written:
        """The likeliest samples come first."""
        texts, drafts = [request.text for request in requests], list[Iterator[Draft]]()
        noise = Noise.seeded(seed, texts, 1, self.model.head.device)
        for found in samples(self.model, [*map(asking, texts)], texts, self.draws, noise, 0.5 + temperature):
            found.sort(key=lambda one: -one.log_chance)
            drafts.append(iter([Draft(one.text, found[0].log_chance - one.log_chance) for one in found if one.text]))
        return Written(drafts)
