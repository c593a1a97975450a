"""The settings of paraphrasing with a writer and a critic."""

from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from lightning_upsa.config.section import Section, Share

Effort = Literal["quick", "standard", "best", "distilled"]
NEW_WORK: dict[str, Effort | None] = {"effort": "standard"}  # the layer for no run, and for a run that `fit` makes
WRITERS = ["HuggingFaceTB/SmolLM2-1.7B-Instruct", "HuggingFaceTB/SmolLM2-360M-Instruct"]  # best first


class Budget(NamedTuple):
    drafts: int
    steps: int
    sure: float


BUDGETS: dict[Effort, Budget] = {
    "quick": Budget(drafts=0, steps=0, sure=0),
    "standard": Budget(drafts=5, steps=3, sure=0.85),
    "best": Budget(drafts=9, steps=8, sure=0.95),
    "distilled": Budget(drafts=3, steps=0, sure=0.75),
}


class WriterConfig(Section):
    model: str | None = None
    """A causal or sequence-to-sequence model, by hub name or folder, or the endpoint's name for its model."""
    drafts: NonNegativeInt | None = None
    """The most drafts for a sentence's first result. Each further result adds two. Null means the effort's own."""
    temperature: NonNegativeFloat = 0.3
    """How much chance decides where a later draft leaves an earlier one."""


class EndpointConfig(Section):
    url: str | None = None
    """The base URL of an OpenAI-compatible server that does the writing. A run cannot set this section."""
    timeout: PositiveFloat = 60.0
    """The seconds to wait for one answer."""
    retries: NonNegativeInt = 4
    """How often a request is repeated after a timeout, a rate limit or a server's error."""
    spare_tokens: PositiveInt = 32
    """An answer may have this many tokens more than its sentence has characters. A model that reasons needs more."""
    concurrency: PositiveInt = 4
    """Requests at once."""

    @field_validator("url")
    @classmethod
    def _is_url(cls, url: str | None) -> str | None:
        if url is not None and not (urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname):
            raise ValueError("give a URL such as http://localhost:8000/v1")
        return url


class CriticConfig(Section):
    min_confidence: Share | None = None
    """No result has a lower confidence. Null means the effort's own limits."""
    sure: Share | None = None
    """The confidence at which work on a sentence stops. Null means the effort's own."""
    steps: NonNegativeInt | None = None
    """Annealing steps that recombine the candidates' changes. Null means the effort's own."""
    entailment: str = "cross-encoder/nli-deberta-v3-xsmall"
    """Its entailment model. It is calibrated for these three models, so name only copies of them."""
    similarity: str = "sentence-transformers/all-MiniLM-L6-v2"
    """Its sentence encoder."""
    fluency: str = "distilbert/distilgpt2"
    """Its language model."""
