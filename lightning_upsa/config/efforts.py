"""The settings of the writer and the critic."""

from contextlib import suppress
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from lightning_upsa.config.section import Section, Share

Effort = Literal["quick", "standard", "best", "distilled"]


class Budget(NamedTuple):
    """What an effort may spend: the most drafts, the annealing steps, and the confidence at which work stops."""

    drafts: int
    steps: int
    sure: float


BUDGETS: dict[Effort, Budget] = {
    "quick": Budget(drafts=1, steps=1, sure=0.5),
    "standard": Budget(drafts=5, steps=4, sure=0.72),
    "best": Budget(drafts=9, steps=8, sure=0.8),
    "distilled": Budget(drafts=3, steps=0, sure=0.7),
}


class WriterConfig(Section):
    model: str | None = None
    """A model to write in place of ours: causal or sequence-to-sequence, by hub name or folder, or an endpoint's."""
    base: str | None = None
    """A copy of the pretrained model that the effort's adapter is for, by hub name or folder."""
    drafts: NonNegativeInt | None = None
    """The most drafts for a sentence's first result. Each further result adds two. Null means the effort's own."""
    temperature: NonNegativeFloat = 0.3
    """How much chance decides the words of a later draft."""


class EndpointConfig(Section):
    url: str | None = None
    """The base URL of an OpenAI-compatible server that does the writing. A run cannot set this section."""
    timeout: PositiveFloat = 60.0
    """The seconds to wait for one answer."""
    retries: NonNegativeInt = 4
    """How often a request is repeated after a timeout, a rate limit or a server's error."""
    spare_tokens: PositiveInt = 4096
    """An answer may have this many tokens more than its sentence has characters. A model's reasoning counts."""
    concurrency: PositiveInt = 4
    """Requests at once."""

    @field_validator("url")
    @classmethod
    def _is_url(cls, url: str | None) -> str | None:
        with suppress(ValueError):  # its message would quote the URL
            if url is None or ((own := urlsplit(url)).scheme in ("http", "https") and own.hostname and own.port != 0):
                return url
        raise ValueError("give a URL such as http://localhost:8000/v1")


class CriticConfig(Section):
    base: str | None = None
    """A copy of the pretrained model that its adapter is for, by hub name or folder."""
    min_confidence: Share | None = None
    """No result has a lower confidence. Null means the effort's own limits."""
    sure: Share | None = None
    """The confidence at which work on a sentence stops. Null means the effort's own."""
    steps: NonNegativeInt | None = None
    """Annealing steps that recombine the candidates' changes. Null means the effort's own."""


class AugmentConfig(Section):
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The sentence encoder by which a new row must be nearest to its own label."""
