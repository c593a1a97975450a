"""The settings. The defaults are the published ones; the files in conf/ change them."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

BEAMS = 4  # what --direct and --search-and-learn set guide.beams to
LSTM, VECTORS = "lstm", "vectors"  # the models that a run fits on its own corpus
MOST_RESULTS = 50  # for one input: each costs a chain

GuideKind = Literal["value", "max-value", "seq2seq"]


def _from_0_to_1(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError("give a number from 0 to 1")
    return value


Share = Annotated[float, AfterValidator(_from_0_to_1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)


class DataConfig(Section):
    max_words: PositiveInt = 120
    """A longer sentence is left out of training and comes back unchanged from a search, with a warning."""
    vocabulary_size: PositiveInt = 30_000
    """The most words that the models know. Other words pass through a search and can be copied."""
    min_count: PositiveInt = 2
    """How often a word must occur to be known."""
    quora: str = "sentence-transformers/quora-duplicates"
    """The hub data set, or a local copy of it, that the name `quora` stands for."""
    quora_valid: PositiveInt = 10_000
    """Duplicate pairs held out for tuning."""
    quora_test: PositiveInt = 20_000
    """Duplicate pairs held out for the final figures."""


class Schedule(Section):
    epochs: PositiveInt = 10
    """Passes over the training data. The weights of the best one are kept."""
    batch_size: PositiveInt = 64
    """Examples in a training step."""
    learning_rate: PositiveFloat = 2e-3
    """AdamW's peak rate."""
    warmup: Share = 0.03
    """The share of steps in which the rate rises. A cosine decay follows."""
    weight_decay: NonNegativeFloat = 0.01
    """AdamW's weight decay."""


class LmConfig(Schedule):
    layers: PositiveInt = 2
    """LSTM layers in each direction."""
    hidden: PositiveInt = 300
    """Units in a layer."""
    embedding: PositiveInt = 300
    """The size of an input embedding."""
    dropout: Share = 0.2
    """Dropout on the embeddings and the LSTM's outputs."""
    cutoffs: list[PositiveInt] = [512, 4096, 12288]
    """The word ranks at which the adaptive softmax starts a new cluster. Empty gives a full softmax."""


class RegressorConfig(Schedule):
    model: str = "google-bert/bert-base-uncased"
    """The pretrained BERT, by hub name or folder."""
    dropout: Share = 0.1
    """Dropout inside it."""


class Seq2SeqConfig(Schedule):
    layers: PositiveInt = 3
    """Transformer layers in the encoder, and in the decoder."""
    heads: PositiveInt = 8
    """Attention heads."""
    size: PositiveInt = 512
    """Units in a layer."""
    dropout: Share = 0.1
    """Dropout inside the layers."""
    words: Annotated[int, Field(ge=16)] | None = None
    """It generates this many of the most frequent words. Null means the whole vocabulary."""
    copy_words: bool = False
    """Let it copy words from its input."""
    margin_weight: NonNegativeFloat = 0.0
    """The weight of the loss that ranks a search's output above its rivals by a margin of 1."""

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.size % self.heads or self.size % 2:
            raise ValueError("make size even and a multiple of heads")
        return self


class GuideConfig(Section):
    kind: GuideKind = "seq2seq"
    """Which guide to mix in."""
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


class CollectConfig(Section):
    sentences: PositiveInt = 50_000
    """How many sentences of the corpus `collect` searches, if it has as many."""


class RoundsConfig(Section):
    sentences: PositiveInt = 50_000
    """How many new sentences each further round searches."""
    epochs: PositiveInt = 2
    """Passes over a round's trajectories."""
    learning_rate_share: PositiveFloat = 0.2
    """A round's learning rate, as a share of the one that the guide was first trained with."""


class VectorsConfig(Section):
    source: str = "corpus"
    """`corpus` to fit them, a GloVe or word2vec text file, or `hub:NAME` for a model's input embeddings."""
    size: PositiveInt = 128
    """Dimensions of vectors that are fitted on the corpus."""
    whiten: bool = False
    """Centre and decorrelate the vectors, so that merely related words look less alike."""


class ModelsConfig(Section):
    fluency: str = LSTM
    """`lstm` for the run's own, or a causal language model by hub name or folder."""
    proposals: str = LSTM
    """What offers words to insert and replace: `lstm`, or a masked language model."""
    similarity: str = VECTORS
    """What compares sentences: `vectors` for the mean of their words', or a sentence encoder."""


class ExtraTerm(Section):
    class_path: str
    """A subclass of `Term`, as `module.Class`."""
    init_args: dict[str, Any] = {}
    """Arguments for its constructor."""
    weight: float = 1.0
    """Its exponent in the objective."""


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
    idf: bool = False
    """Weight words by their rarity in a sentence's vector."""
    per_word: bool = True
    """Accept on f^(1/(n+1)) for n words, so that short sentences have no edge."""
    extra: list[ExtraTerm] = []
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


class MiningConfig(Section):
    partners: PositiveInt = 4
    """Each corpus sentence is compared with this many of its nearest."""
    least_cosine: Share = 0.75
    """How near they must be."""
    least_sentences: PositiveInt = 3
    """An edit is kept if this many sentences show it."""


class ParaphraseConfig(Section):
    variety: NonNegativeFloat = 0.25
    """What a point of self-BLEU costs. 0 stays close to the input, and 1 changes nearly all that can be."""
    agreement: NonNegativeFloat = 1.0
    """What a point of BLEU against the input's peers gains."""
    neighbours: NonNegativeInt = 24
    """How many of the nearest corpus sentences serve as peers."""
    neighbour_starts: bool = True
    """Let a chain start at a neighbour that has the input's gist."""
    grammar: bool = True
    """Hold edits from the corpus to the grammar rules. Without them iBLEU rises, and many sentences come out wrong."""
    loss_share: Share = 0.25
    """How much a loss of fluency counts, relative to a gain."""
    slack: float = 1.5
    """The log probability that an edit from the corpus or the language model may lose."""
    phrase_slack: PositiveFloat | None = None
    """The log probability that a line of the phrase table may lose. Null sets no limit."""
    synonym_slack: float = 8.0
    """The log probability that a synonym may lose."""
    phrases: NonNegativeFloat = 1.0
    """How often a step tries the table of phrases and reorderings, relative to the other edits."""
    synonyms: NonNegativeFloat = 1.0
    """How often it tries the table of synonyms."""
    loose: NonNegativeFloat = 0.0
    """How often it tries each of the two loose tables, whose lines only a pretrained language model can vet."""
    loose_slack: float = 4.5
    """The log probability that a loose edit of one word may lose. A longer one may lose more, up to `synonym_slack`."""
    mined: NonNegativeFloat = 1.0
    """How often it tries the mined edits."""
    borrowed: NonNegativeFloat = 1.0
    """How often it tries a neighbour's wording between two content words."""


class SearchConfig(Section):
    steps: NonNegativeInt = 100
    """Proposals for each chain."""
    temperature: NonNegativeFloat = 0.03
    """The first step's temperature. It falls linearly to 0."""
    chains: PositiveInt = 1
    """Independent searches for each sentence."""
    result: Literal["last", "best"] = "last"
    """A chain's result: its last state, or the best one that differs from the input."""
    by_sentence: bool = False
    """Split each text into sentences, and search them one by one."""
    mode: Literal["auto", "exact", "fast"] = "auto"
    """`exact` scores every candidate and `fast` only the likely ones. `auto` is exact on a GPU and fast on a CPU."""
    rescore: PositiveInt = 3
    """In fast mode, how many of a step's best-ranked candidates get the costly terms."""
    margin: NonNegativeFloat | None = 3.0
    """In fast mode, skip a step whose estimates of ln f miss acceptance by more than this. Null skips none."""
    batch_size: PositiveInt = 256
    """Chains searched at once."""


class TrainerConfig(Section):
    accelerator: str = "auto"
    """Lightning's accelerator: auto, cpu, gpu or mps."""
    progress: bool = True
    """Show progress bars on standard error."""
    wandb: Literal["offline", "online", "disabled"] = "offline"
    """Only `online` sends anything off the machine."""
    project: str = "lightning_upsa"
    """The W&B project."""


class Config(Section):
    recipe: Literal["upsa", "paraphrase"] = "upsa"
    """The method."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Seeds training and search."""
    keep: list[str] = []
    """Terms that a search must leave as they are."""
    data: DataConfig = DataConfig()
    models: ModelsConfig = ModelsConfig()
    lm: LmConfig = LmConfig()
    vectors: VectorsConfig = VectorsConfig()
    objective: ObjectiveConfig = ObjectiveConfig()
    edits: EditsConfig = EditsConfig()
    mining: MiningConfig = MiningConfig()
    paraphrase: ParaphraseConfig = ParaphraseConfig()
    search: SearchConfig = SearchConfig()
    collect: CollectConfig = CollectConfig()
    regressor: RegressorConfig = RegressorConfig()
    seq2seq: Seq2SeqConfig = Seq2SeqConfig()
    guide: GuideConfig = GuideConfig()
    rounds: RoundsConfig = RoundsConfig()
    trainer: TrainerConfig = TrainerConfig()

    @model_validator(mode="after")
    def _can_search(self) -> Self:
        weights, odds = self.objective, [self.edits.insert, self.edits.replace, self.edits.delete]
        if self.recipe == "paraphrase":
            odds += [self.paraphrase.phrases, self.paraphrase.synonyms, self.paraphrase.mined, self.paraphrase.borrowed]
        elif not (weights.fluency or weights.keywords or weights.sentence or weights.diversity or weights.extra):
            raise ValueError("give at least one term a weight above 0")
        if not any(odds):
            raise ValueError("give at least one edit odds above 0")
        return self
