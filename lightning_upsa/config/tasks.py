"""The settings of each task's own recipe."""

import math
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from lightning_upsa.config.search import LONGEST_TEXT
from lightning_upsa.config.section import Section

Task = Literal["paraphrase", "summarize", "simplify", "correct", "compose"]
Dialect = Literal["british", "american"]
Tone = Literal["formal", "casual"]
Length = Literal["shorter", "longer"]
SummaryStyle = Literal["sentence", "headline"]
COLUMNS = {  # where each task's results stand in a table
    "paraphrase": "paraphrase",
    "summarize": "summary",
    "simplify": "simplified",
    "correct": "corrected",
    "compose": "composed",
}
LISTS = {"compose"}  # the tasks whose input is a list, which may stand in several cells


def _length(value: object) -> int | str:
    text = str(value).strip()
    number = text.removesuffix("%")
    if not (number.isdecimal() and len(number) < 20 and 0 < int(number) <= (LONGEST_TEXT if number == text else 100)):
        raise ValueError(f"give 1 to {LONGEST_TEXT:,} words, or a share of the input, such as 50%")
    return int(text) if number == text else text


class ParaphraseConfig(Section):
    variety: NonNegativeFloat = 0.25
    """What change is worth. 0 stays close to the input, and 1 changes nearly all that can be."""
    tone: Tone | None = None
    """Make it more formal, or more casual."""
    length: Length | None = None
    """Use fewer words, or more."""
    mined: NonNegativeFloat = 1.0
    """How often a step tries the mined edits, relative to the other edits. At 0 they are never proposed."""


class SummarizeConfig(Section):
    words: Annotated[int | str, BeforeValidator(_length)] = 10
    """The summary's length: a number of words, or a percentage of the input's."""
    style: SummaryStyle | None = None
    """Null is a sentence from a writer, and a headline from the search over words."""
    max_words: PositiveInt = 20_000
    """With a writer, a longer text comes back unchanged, with a warning."""
    salience: NonNegativeFloat = 8.0
    """The weight of the preference for early words, content words and the corpus's own favourites."""
    cuts: NonNegativeFloat = 2.0
    """What each gap between two chosen words costs."""
    exhaustive: NonNegativeInt = 500
    """Try every subset of a sentence that has at most this many."""

    def size(self, length: int) -> int:
        return self.words if isinstance(self.words, int) else max(math.ceil(length * int(self.words[:-1]) / 100), 1)


class SimplifyConfig(Section):
    grade: Annotated[float, Field(ge=1, le=18)] | None = None
    """The school grade to aim at, by Flesch and Kincaid. A sentence that is already as easy stays as it is."""
    allow_omissions: bool = False
    """Let a writer leave out details. The search over words always may."""
    parser: str = "en_core_web_sm"
    """A spaCy model, by name or folder."""
    remove: PositiveFloat = 1.1
    """The factor by which removing a phrase must raise the objective."""


class CorrectConfig(Section):
    dialect: Dialect | None = None
    """Respell words in this way. Null accepts both."""


class ComposeConfig(Section):
    ordered: bool = False
    """Keep the keywords in their order. The search over words always does."""
    exact: bool = False
    """Keep each keyword in its form. The search over words always does."""
    words: NonNegativeInt = 6
    """How many added words are rewarded."""
    reward: NonNegativeFloat = 4.0
    """The log probability that each is worth."""
