"""The same meaning in other words. A bold result is preferred, where it is about as safe as a minor one."""

from itertools import islice

from lightning_upsa.models.drafting.protocol import Request
from lightning_upsa.search.proposers.pool import Proposer
from lightning_upsa.search.proposers.rewrites import Rewrites
from lightning_upsa.tasks.base import Task
from lightning_upsa.text.bleu import sentence_bleu
from lightning_upsa.text.english.wording import is_minor, is_trivial, word_count
from lightning_upsa.text.prompts import instruction

MINOR, CHANGE = 1.0, 1.2  # at a variety of 1, the nats that a minor result costs, and that a wholly new one gains
USUAL = 0.25  # the variety at which further change earns nothing
STYLES = (None, None, "longer", "formal", None, "casual", "longer")  # by attempt, so that the drafts really differ
MINED = 2  # of a corpus's edits


class Paraphrase(Task):
    name = "paraphrase"
    floors = 0.55, 0.65

    def request(self, source: str, text: str, attempt: int) -> Request:
        settings = self.config.paraphrase
        asked = [*filter(None, [settings.tone, settings.length])]
        return Request(instruction(self.name, asked or [STYLES[attempt % len(STYLES)]]), text)

    def refusal(self, source: str, text: str) -> str | None:
        growth = word_count(text) - word_count(source)
        if (length := self.config.paraphrase.length) and not (growth < 0 if length == "shorter" else growth > 0):
            return f"is no {length}"
        return "differs only trivially" if is_trivial(source, text) else self.guards(source).paraphrase(text)

    def bonus(self, source: str, text: str) -> float:
        """The critic favours timid edits, so change is rewarded."""
        variety, change = self.config.paraphrase.variety, 1 - sentence_bleu(text, [source]) / 100
        return CHANGE * (variety - USUAL) * change - MINOR * variety * is_minor(source, text)

    def enough(self, source: str, text: str) -> bool:
        return not is_minor(source, text) and self.config.paraphrase.variety <= USUAL

    def proposers(self) -> list[Proposer]:
        drafts, *others = super().proposers()
        if self.config.paraphrase.tone:  # only the writer knows it, and the search would put the input's words back
            return [drafts, *self.steering.proposers]
        if not (memory := self.config.paraphrase.mined and self.models.memory):
            return [drafts, *others]
        mined = Rewrites("corpus", lambda old, _: islice(memory.variants(old), MINED), MINED, self.models.vocabulary)
        return [drafts, mined, *others]
