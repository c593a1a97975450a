"""The settings of everything that is learned from a corpus or from trajectories."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from lightning_upsa.config.section import Section, Share


class DataConfig(Section):
    english: bool = True
    """False fits a run for another language: UPSA, with the corpus's own models, stop words and capitals."""
    max_words: PositiveInt = 120
    """A longer sentence is left out of training and comes back unchanged from a search, with a warning."""
    max_characters: PositiveInt = 5000
    """The same limit, in characters."""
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
    loss: Literal["mse", "ranking"] = "mse"
    """`ranking` learns the order of each sentence's states, by pairs. Its predictions are still of ln F."""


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


class LearnedConfig(Schedule):
    model: str = "google-t5/t5-small"
    """The pretrained T5 that the `learned` method's writer starts from, by hub name or folder."""
    layers: PositiveInt | None = 3
    """How many of its decoder's layers are kept. Null keeps all."""
    pieces: PositiveInt | None = 1000
    """It writes its input's pieces, and so many of the commonest in its training. Null allows all."""
    examples: Annotated[int, Field(ge=20)] = 110_000
    """How many sentences it learns to rebuild. Those of a smaller corpus come up to eight times, with other cues."""
    max_words: PositiveInt = 20
    """It learns from sentences of up to this many tokens."""
    epochs: PositiveInt = 1
    """Passes over its examples."""
    batch_size: PositiveInt = 48
    """Examples in a training step."""
    learning_rate: PositiveFloat = 2e-3
    """AdamW's peak rate."""


class ConsensusConfig(Section):
    caution: NonNegativeFloat = 0.3
    """The weight of the critic's confidence. At 0, iBLEU is highest and most outputs drift."""


class LearnConfig(Schedule):
    sentences: Annotated[int, Field(ge=2)] = 1000
    """How many texts of the corpus are searched, in each round."""
    least_confidence: Share = 0.65
    """The writer learns the results that have this confidence."""
    epochs: PositiveInt = 1
    """Passes over its examples."""
    batch_size: PositiveInt = 12
    """Examples in a training step."""
    learning_rate: PositiveFloat = 3e-4
    """AdamW's peak rate."""


class DistillConfig(LearnConfig):
    model: str = "google/flan-t5-base"
    """The pretrained model that `distill` gives an adapter, by hub name or folder. This one starts as `quick`'s."""


class VaeConfig(Schedule):
    latent: PositiveInt = 128
    """The size of the latent vector."""
    kl_weight: NonNegativeFloat = 0.05
    """The weight of the KL term. At 1 the decoder learns to ignore the vector."""
    sentences: Annotated[int, Field(ge=2)] = 100_000
    """How many sentences of the corpus it learns from."""
    epochs: PositiveInt = 1
    """Passes over its examples."""
    learning_rate: PositiveFloat = 4e-3
    """AdamW's peak rate."""


class CollectConfig(Section):
    sentences: PositiveInt = 50_000
    """How many sentences of the corpus `collect` searches, if it has as many."""


class RoundsConfig(Section):
    sentences: PositiveInt = 50_000
    """How many new sentences each further round searches."""


class VectorsConfig(Section):
    source: str = "corpus"
    """`corpus` to fit them, a GloVe or word2vec text file, or `hub:NAME` for a model's input embeddings."""
    size: PositiveInt = 128
    """Dimensions of vectors that are fitted on the corpus."""
    whiten: bool = False
    """Centre and decorrelate the vectors, so that merely related words look less alike."""


class TrainerConfig(Section):
    accelerator: str = "auto"
    """auto, cpu, gpu, mps, or one GPU such as cuda:1. Otherwise the process's current GPU is used."""
    precision: Literal["auto", "mixed", "full"] = "auto"
    """`mixed` multiplies in bfloat16 where the hardware can. `auto` does too, but for a search on a CPU."""
    checkpoint_seconds: PositiveFloat = 60.0
    """The most training that an interruption loses."""
    progress: bool = True
    """Show progress bars on standard error."""
    wandb: Literal["offline", "online", "disabled"] = "offline"
    """Only `online` sends anything off the machine."""
    project: str = "lightning_upsa"
    """The W&B project."""
