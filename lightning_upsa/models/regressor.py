"""The value and max-value functions: a pretrained BERT that reads (input, state) and predicts a score.

The adversary is one too. It reads the state alone, and learns 0 for the corpus's sentences and -1 for a search's.
"""

import warnings
from collections.abc import Sequence
from typing import Any, Self

from tokenizers import Tokenizer
from torch import Tensor, nn

from lightning_upsa.config.search import ADVERSARY
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.hub import load_pretrained
from lightning_upsa.models.stored import Stored
from lightning_upsa.states.sources import pad


class Regressor(Stored):
    """A BERT that predicts ln F, so the F that it stands for is positive. It trains on standardised targets.

    `encoder` is the model's config and `tokenizer` its JSON: a trained guide needs nothing from the hub.
    """

    def __init__(self, name: str, encoder: dict[str, Any], tokenizer: str, mean: float, deviation: float) -> None:
        from transformers import AutoConfig, AutoModel

        super().__init__(name=name, encoder=encoder, tokenizer=tokenizer, mean=mean, deviation=deviation)
        self.name, self.mean, self.deviation = name, mean, deviation
        encoder = {key: value for key, value in encoder.items() if "implementation" not in key}  # it may name hub code
        self.encoder = AutoModel.from_config(AutoConfig.for_model(**encoder), trust_remote_code=False)
        self.head = nn.Linear(self.encoder.config.hidden_size, 1)
        self.tokenizer = Tokenizer.from_str(tokenizer)
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(self.encoder.config.max_position_embeddings - 2)

    @classmethod
    def pretrained(cls, name: str, model: str, dropout: float, mean: float, deviation: float) -> Self:
        """Return a regressor with the weights of the pretrained BERT `model`, and a new head."""
        encoder, tokenizer = load_pretrained(model, "AutoModel", "regressor.model")
        if getattr(encoder, "pooler", None) is None:
            raise UpsaError(f"{model} has no pooled output: set regressor.model to a BERT")
        config = encoder.config.to_diff_dict() | {
            "hidden_dropout_prob": dropout,
            "attention_probs_dropout_prob": dropout,
        }
        regressor = cls(name, config, tokenizer.backend_tokenizer.to_str(), mean, deviation)
        regressor.encoder.load_state_dict(encoder.state_dict())
        return regressor

    def skip_unread_tokens(self) -> None:
        """Let a BERT's last feed-forward layer work on the first token alone, which is all that the head reads."""
        if self.encoder.config.model_type == "bert":
            self.encoder.encoder.layer[-1].attention.register_forward_hook(lambda _, __, out: (out[0][:, :1], *out[1:]))

    def encode(self, sources: Sequence[Sequence[str]], states: Sequence[Sequence[str]]) -> dict[str, Tensor]:
        """Return a batch of (input, state) pairs for `forward`."""
        if self.name == ADVERSARY:  # the input would give the answer away
            sources = [()] * len(states)
        pairs = self.tokenizer.encode_batch_fast(
            [(" ".join(a), " ".join(b)) for a, b in zip(sources, states, strict=True)]
        )
        if any(pair.overflowing for pair in pairs):
            warnings.warn("A sentence is too long for the guide's BERT, which scores its beginning only.", stacklevel=1)
        return {
            "input_ids": pad([pair.ids for pair in pairs]),
            "token_type_ids": pad([pair.type_ids for pair in pairs]).clamp(max=self.encoder.config.type_vocab_size - 1),
            "attention_mask": pad([pair.attention_mask for pair in pairs]),
        }

    def forward(self, pairs: dict[str, Tensor]) -> Tensor:
        """Return each pair's ln F, as (N,). In 16 bits, the gaps between states would be rounded away."""
        return self.head(self.encoder(**pairs).pooler_output)[:, 0].float() * self.deviation + self.mean
