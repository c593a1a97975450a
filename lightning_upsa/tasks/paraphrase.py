"""The same meaning in other words. A bold result is preferred, where it is about as safe as a minor one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import NonNegativeFloat

from lightning_upsa.config.tasks import NoFlag
from lightning_upsa.models.drafting.protocol import Request
from lightning_upsa.search.proposers.pool import Proposer
from lightning_upsa.tasks.base import Task
from lightning_upsa.text.bleu import sentence_bleu
from lightning_upsa.text.english.wording import is_minor, is_trivial, word_count
from lightning_upsa.text.prompts import instruction

if TYPE_CHECKING:
    from lightning_upsa.search.methods.parts import Recipe
    from lightning_upsa.storage.tables import Benchmark

MINOR, CHANGE = 1.7, 1.2  # at a variety of 1, the nats that a minor result costs, and that a wholly new one gains
USUAL = 0.25  # the variety at which further change earns nothing
# Each attempt's style and boldness, so that the drafts really differ
ATTEMPTS = ((None, 0.8), (None, 0), ("longer", 0.4), (None, 0.8), ("formal", 0), ("casual", 0.4), (None, 1.2))
MINED = 2  # of a corpus's edits


class Paraphrase(Task):
    """Paraphrase a text, a file or standard input."""

    name = like = column = "paraphrase"
    floors = 0.65, 0.7
    surer = 0.08  # most wrong results lie just above the floor
    main_metrics = "ibleu", "ibleu_08"

    class Options(Task.Options):
        variety: NonNegativeFloat = 0.25
        """From 0, the closest, to 1, the most changed."""
        tone: Literal["formal", "casual"] | None = None
        """Make it more formal, or more casual."""
        length: Literal["shorter", "longer"] | None = None
        """Use fewer words, or more."""
        mined: Annotated[NonNegativeFloat, NoFlag()] = 1.0
        """How often a step tries the mined edits, relative to the other edits. At 0 they are never proposed."""

        @property
        def styles(self) -> list[str]:
            return [style for style in (self.tone, self.length) if style]

        @property
        def needs_writer(self) -> str | None:
            return "a tone or a length" if self.styles else None

    options: Options

    @classmethod
    def metrics(cls, benchmark: Benchmark, outputs: Sequence[str]) -> Mapping[str, Any]:
        from lightning_upsa.tasks.metrics.paraphrase import score_rows

        return score_rows(benchmark.sources, outputs, benchmark.references)

    @classmethod
    def signature(cls) -> str:
        from lightning_upsa.tasks.metrics import bleu, rouge

        return f"{bleu.SIGNATURE}|{rouge.SIGNATURE}-recall"

    def word_search(self) -> Recipe:
        from lightning_upsa.search.methods.paraphrase import paraphrase

        return paraphrase(self.models, self.config)

    def request(self, source: str, text: str, attempt: int) -> Request:
        style, boldness = ATTEMPTS[attempt % len(ATTEMPTS)]
        styles: Sequence[str | None] = self.options.styles or [style]
        return Request(self.instruction or instruction(self.like, styles), text, boldness=boldness)

    def refusal(self, source: str, text: str) -> str | None:
        growth = word_count(text) - word_count(source)
        if (length := self.options.length) and not (growth < 0 if length == "shorter" else growth > 0):
            return f"is no {length}"
        return "differs only trivially" if is_trivial(source, text) else self.guards(source).paraphrase(text)

    def bonus(self, source: str, text: str) -> float:
        """The critic favours timid edits, so change is rewarded."""
        variety, change = self.options.variety, 1 - sentence_bleu(text, [source]) / 100
        return CHANGE * (variety - USUAL) * change - MINOR * variety * is_minor(source, text)

    def enough(self, source: str, text: str) -> bool:
        return not is_minor(source, text) and self.options.variety <= USUAL

    def proposers(self) -> list[Proposer]:
        from lightning_upsa.search.proposers.rewrites import Rewrites

        drafts, *others = super().proposers()
        if self.options.tone:  # only the writer knows it, and the search would put the input's words back
            return [drafts, *self.steering.proposers]
        if not (memory := self.options.mined and self.models.memory):
            return [drafts, *others]
        mined = Rewrites("corpus", lambda old, _: islice(memory.variants(old), MINED), MINED, self.models.vocabulary)
        return [drafts, mined, *others]
