"""The settings of a search, whatever its task."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from lightning_upsa.config.section import Section, Share

BEAMS = 4  # what --direct and --search-and-learn set guide.beams to
LSTM, VECTORS = "lstm", "vectors"  # the models that a run fits on its own corpus
LONGEST_TEXT = 1_000_000  # characters in a line or a cell
MOST_RESULTS = 50  # for one input: each costs a chain

GuideKind = Literal["value", "max-value", "seq2seq", "adversary", "neighbours"]
THESIS_GUIDES: tuple[GuideKind, ...] = ("value", "max-value", "seq2seq")
ADVERSARY: GuideKind = "adversary"  # the guide that tells the corpus's sentences from a search's results
DECODER: GuideKind = "seq2seq"  # the guide that can write sentences, as well as score them
NEIGHBOURS: GuideKind = "neighbours"  # the same network, which learns pairs of near sentences and no trajectories


class Guide(NamedTuple):
    """How one kind of guide is trained."""

    model: str  # the config section of its model
    label: str = ""  # the column of the trajectories that it learns
    outputs_only: bool = False  # whether it learns from a search's results, or from all its states


GUIDES: dict[GuideKind, Guide] = {
    "value": Guide("regressor", "total"),
    "max-value": Guide("regressor", "best_later"),
    DECODER: Guide("seq2seq", "rivals", outputs_only=True),
    ADVERSARY: Guide("regressor", "real", outputs_only=True),
    NEIGHBOURS: Guide("seq2seq"),
}


class ModelsConfig(Section):
    fluency: str = LSTM
    """`lstm` for the run's own, or a causal language model by hub name or folder."""
    proposals: str = LSTM
    """What offers words to insert and replace: `lstm`, or a masked language model."""
    similarity: str = VECTORS
    """What compares sentences: `vectors` for the mean of their words', or a sentence encoder."""


class Extra(Section):
    class_path: str
    """A subclass of `Term` or of `Rewrite`, as `module.Class`."""
    init_args: dict[str, Any] = {}
    """Arguments for its constructor."""
    weight: float = 1.0
    """A term's exponent in the objective, or an edit's odds."""


class ObjectiveConfig(Section):
    fluency: NonNegativeFloat = 1.0
    """The exponent of the language model's probability."""
    keywords: NonNegativeFloat = 8.0
    """The exponent of keyword similarity (P in the thesis)."""
    sentence: NonNegativeFloat = 1.0
    """The exponent of sentence similarity (Q)."""
    diversity: NonNegativeFloat = 1.0
    """The exponent of 1.01 - BLEU against the input (S)."""
    keyword_share: Share = 0.5
    """A sentence of n words has at most max(n * keyword_share, 3) keywords."""
    noun_keywords: bool = False
    """Add nouns and verbs in -s to RAKE's keywords, and take the first of them in the sentence."""
    idf: bool = False
    """Weight words by their rarity in a sentence's vector."""
    per_word: bool = True
    """Accept on f^(1/(n+1)) for n words, so that short sentences have no edge."""
    extra: list[Extra] = []
    """Your own terms."""


class EditsConfig(Section):
    insert: NonNegativeFloat = 1.0
    """How often a step inserts a word, relative to the other edits."""
    replace: NonNegativeFloat = 1.0
    """How often it replaces one."""
    delete: NonNegativeFloat = 1.0
    """How often it deletes one."""
    top_k: PositiveInt = 50
    """The size of the forward x backward shortlist."""
    common_words: PositiveInt | None = None
    """Draw the shortlist from this many of the most frequent words. Null means the whole vocabulary."""
    copy_words: bool = True
    """Add the input's words to the shortlist."""
    positions: Literal["uniform", "sweep"] = "uniform"
    """Draw each step's position, or move through the sentence from left to right."""
    keep_first: bool = False
    """Never change the first word or put another before it."""
    max_words: PositiveInt | None = None
    """Insert no word into a sentence of this length. Null allows any length."""
    extra: list[Extra] = []
    """Your own edits."""


class SearchConfig(Section):
    rule: Literal["annealing", "hill-climbing", "sampling", "tree"] = "annealing"
    """The acceptance rule. A task's word search may also be a Monte Carlo `tree` search."""
    greedy: bool = False
    """Take the best of a step's candidates, in place of drawing one in proportion to the objective."""
    steps: NonNegativeInt = 100
    """Proposals for each chain."""
    temperature: NonNegativeFloat = 0.03
    """The first step's temperature. Annealing lowers it linearly to 0, and sampling keeps it."""
    chains: PositiveInt = 1
    """Independent searches for each sentence: the restarts of hill climbing."""
    result: Literal["last", "best", "first"] = "last"
    """A chain's result: its last state, the best that differs from the input, or the first with self-BLEU under 55."""
    by_sentence: bool = False
    """Split each text into sentences, and search them one by one."""
    mode: Literal["auto", "exact", "fast", "static"] = "auto"
    """`exact` scores every candidate and `fast` only the likely ones. `auto` is exact on a GPU and fast on a CPU.
    `static` is `fast` with fixed shapes, so that no step waits for a GPU."""
    rescore: PositiveInt = 3
    """In fast mode, how many of a step's best-ranked candidates get the costly terms."""
    margin: NonNegativeFloat | None = 3.0
    """In fast mode, skip a step whose estimates of ln f miss acceptance by more than this. Null skips none."""
    int8: bool = False
    """In fast mode on an x86 CPU, an LSTM of 128 units or more multiplies in 8 bits."""
    batch_size: PositiveInt = 512
    """Chains at once in each process. A GPU takes fewer if its memory is short, and halves them if it runs out."""
    shard: PositiveInt | None = None
    """Texts between two saves, and in one process's share. Null means 1,024, or 128 with a pretrained model."""


class GuideConfig(Section):
    kind: GuideKind = DECODER
    """Which guide to mix in."""
    checkpoint: Annotated[str, BeforeValidator(lambda path: str(path or ""))] = ""
    """A `ValueRegressor`'s or a `Seq2Seq`'s checkpoint, in place of the run's guide. It brings its own kind."""
    k: Share = 0.0
    """The guide's weight. 0 is the unguided search."""
    mix: Literal["sum", "product"] = "sum"
    """`sum` is the thesis's k g + (1 - k) F. `product` mixes log scores for a token."""
    scale: PositiveFloat = 100.0
    """What the seq2seq's probability is multiplied by in a sum (d in the thesis)."""
    cap: float = -1.3
    """In a product, the seq2seq's log probability for a token counts up to this, so that copying gets no edge."""
    choice: bool = False
    """Let the guide choose among a step's candidates, as well as accept them."""
    beams: NonNegativeInt = 0
    """Start the chains at the seq2seq's outputs, found with this many beams. 0 starts them at the input."""
