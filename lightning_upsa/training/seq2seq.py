"""Train a model to write an output from an input: the thesis's seq2seq guide, and the writers."""

from typing import Any

import torch
from datasets import Dataset
from torch import Tensor
from torch.nn.functional import relu
from torchmetrics import MeanMetric

from lightning_upsa.config import Config
from lightning_upsa.config.search import DECODER, GUIDES
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.seq2seq import WordTransformer
from lightning_upsa.states.sources import pad
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.text.vocabulary import PAD, Vocabulary
from lightning_upsa.training.modules import Training, compute_and_reset

MARGIN = 1.0
TARGETS = [kind for kind, guide in GUIDES.items() if guide.model == "seq2seq"]


class Seq2Seq(Training):
    """A Transformer that learns to go from a search's input straight to its output.

    With the `target` `neighbours`, it learns to go from a sentence of the corpus to a near one instead.
    The other arguments are the `seq2seq` settings of the same names, and None means the run's.
    """

    section, network_type = "seq2seq", WordTransformer
    vocabulary: Vocabulary
    margin_weight = 0.0

    def __init__(
        self,
        layers: int | None = None,
        heads: int | None = None,
        size: int | None = None,
        dropout: float | None = None,
        words: int | None = None,
        copy_words: bool | None = None,
        margin_weight: float | None = None,
        learning_rate: float | None = None,
        warmup: float | None = None,
        weight_decay: float | None = None,
        target: str = DECODER,
    ) -> None:
        super().__init__()
        if target not in TARGETS:
            raise UpsaError(f"a Seq2Seq has no target {target!r}: give one of {', '.join(TARGETS)}")
        self.save_hyperparameters()
        self.name, self.valid_loss = target, MeanMetric()

    def start(self, config: Config, vocabulary: Vocabulary, rows: Dataset) -> None:
        super().start(config, vocabulary, rows)
        self.margin_weight = self.schedule.margin_weight

    def new_network(self, rows: Dataset) -> WordTransformer:
        sizes, known = self.schedule, len(self.vocabulary)
        words = min(sizes.words or known, known)
        return WordTransformer(words, sizes.layers, sizes.heads, sizes.size, sizes.dropout, sizes.copy_words)

    def encode(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """Return the input with its end, and its encoding. (N, S) -> (N, S + 1), (N, S + 1, D)"""
        return self.network.encode(source)

    def forward(self, source: Tensor, memory: Tensor, output: Tensor) -> Tensor:
        """Return each output's log probability, given `encode`'s results. The search calls this too. (N, L) -> (N,)"""
        return self.network(source, memory, output)

    def next_words(self, source: Tensor, memory: Tensor, prefix: Tensor) -> tuple[Tensor, Tensor]:
        """Return the words that may follow each prefix, and their log probabilities, for a beam search."""
        return self.network.next_words(source, memory, prefix)

    def collate(self, rows: dict[str, list[Any]]) -> Any:
        """Return a batch whose first outputs are the sources' own. Rivals follow, and `owners` says whose they are."""
        vocabulary, sources = self.vocabulary, [tokenize(text).words for text in rows["source"]]
        pairs = list(enumerate(rows["text"]))
        if self.margin_weight:
            pairs += [(row, text) for row, texts in enumerate(rows["target"]) for text in texts]
        return {
            "source": pad([vocabulary.encode_against(words, words) for words in sources]),
            "outputs": pad([vocabulary.encode_against(tokenize(text).words, sources[row]) for row, text in pairs]),
            "owners": torch.tensor([row for row, _ in pairs]),
        }

    def losses(self, batch: Any) -> tuple[Tensor, Tensor | float, Tensor | int]:
        """Return the cross-entropy and the margin loss, each per token, and the number of tokens."""
        size, owners = len(batch["source"]), batch["owners"]
        source, memory = self.encode(batch["source"])
        scores = self(source[owners], memory[owners], batch["outputs"])
        count = (batch["outputs"][:size] != PAD).sum() + size
        return -scores[:size].sum() / count, relu(MARGIN - scores[owners[size:]] + scores[size:]).sum() / count, count

    def training_step(self, batch: Any, batch_idx: int = 0) -> Tensor:
        entropy, margin, _ = self.losses(batch)
        self.log(f"{self.name}/train_loss", entropy, prog_bar=True)
        loss = entropy + self.margin_weight * margin
        if isinstance(self.network, WordTransformer) and not self.network.copies:
            # Plain DDP wants a gradient for every weight, and the layers that copy are then idle.
            idle = (*self.network.query.parameters(), *self.network.gate.parameters())
            loss = loss + 0 * sum(weight.sum() for weight in idle)
        return loss

    def validation_step(self, batch: Any, batch_idx: int = 0) -> None:
        entropy, _, count = self.losses(batch)
        self.valid_loss(entropy, count)

    def on_validation_epoch_end(self) -> None:
        loss = compute_and_reset(self.valid_loss)
        self.log_validation({"valid_loss": loss, "valid_perplexity": loss.exp()})


class WriterTraining(Seq2Seq):
    """Trains the writer's adapter."""

    def collate(self, rows: dict[str, list[Any]]) -> dict[str, Tensor]:
        return self.network.encode(rows["source"], rows["text"])

    def losses(self, batch: dict[str, Tensor]) -> tuple[Tensor, float, int]:
        each = self.network(**batch)
        return each.mean(), 0.0, len(each)
