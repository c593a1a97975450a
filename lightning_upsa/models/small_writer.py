"""A T5 that is cut down and fine-tuned on a run's own text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Self

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import cross_entropy, linear, pad

from lightning_upsa.errors import UpsaError
from lightning_upsa.models.hub import load_pretrained
from lightning_upsa.models.stored import Stored
from lightning_upsa.states.sources import pad as padded

BLANK, END, UNKNOWN = range(3)  # T5's padding also starts an output


class SmallWriter(Stored):
    """A T5 with a frozen encoder, and a softmax over only the common pieces and the input's, which is far cheaper.

    `network` is the T5's config and `tokenizer` its JSON: a trained writer needs nothing from the hub.
    """

    head: Tensor
    common: Tensor

    def __init__(self, network: dict[str, Any], tokenizer: str, common: list[int]) -> None:
        from transformers import T5Config, T5Model

        super().__init__(network=network, tokenizer=tokenizer, common=common)
        network = {key: value for key, value in network.items() if "implementation" not in key}  # it may name hub code
        self.network: Any = T5Model(T5Config(**network, attn_implementation="eager"))
        self.tokenizer = Tokenizer.from_str(tokenizer)
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.register_buffer("head", torch.empty_like(self.network.shared.weight))
        self.register_buffer("common", torch.tensor(common), persistent=False)

    @classmethod
    def pretrained(
        cls, name: str, setting: str, layers: int | None, pieces: int | None, outputs: Iterable[str]
    ) -> Self:
        """Return a writer cut down from the pretrained T5 `name`.

        It keeps `layers` evenly spaced decoder layers. The `pieces` most frequent pieces of `outputs` count as common.
        For either, None keeps all.
        """
        whole, tokenizer = load_pretrained(name, "generator", setting)
        if (config := whole.config).model_type != "t5":
            raise UpsaError(f"{name} is no T5: set {setting} to a model such as google-t5/t5-small")
        blocks = whole.decoder.block
        kept = torch.linspace(0, len(blocks) - 1, min(layers or len(blocks), len(blocks))).ceil()
        whole.decoder.block = torch.nn.ModuleList(blocks[int(at)] for at in kept)
        counts = Counter(piece for line in tokenizer(list(outputs))["input_ids"] for piece in line)
        wanted = dict(counts.most_common(pieces)) if pieces else range(len(tokenizer))
        common = sorted({*wanted} - {*tokenizer.all_special_ids} | {END})
        sizes = config.to_diff_dict() | {"num_decoder_layers": len(kept), "dropout_rate": 0}
        writer = cls(sizes, tokenizer.backend_tokenizer.to_str(), common)
        writer.network.load_state_dict({k: v for k, v in whole.state_dict().items() if not k.startswith("lm_head")})
        scaled = getattr(config, "scale_decoder_outputs", config.tie_word_embeddings)
        writer.head.copy_(whole.lm_head.weight * (config.d_model**-0.5 if scaled else 1))
        return writer

    def pieces(self, texts: Sequence[str]) -> Tensor:
        """Return each text's piece ids, with END. -> (N, L)"""
        return padded([found.ids for found in self.tokenizer.encode_batch(list(texts))]).to(self.head.device)

    def read(self, inputs: Tensor) -> Tensor:
        """Return the encoder's states, without gradients. (N, S) -> (N, S, D)"""
        with torch.no_grad():
            return self.network.encoder(inputs, attention_mask=inputs != BLANK).last_hidden_state

    def decode(self, inputs: Tensor, memory: Tensor, pieces: Tensor, cache: Any = None) -> Tensor:
        """Return the decoder's states. (N, S), (N, S, D), (N, L) -> (N, L, D)"""
        # By position, since the name of the cache differs between versions of transformers.
        given = (pieces, None, memory, inputs != BLANK, None, cache)
        return self.network.decoder(*given, use_cache=cache is not None).last_hidden_state

    def forward(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        """Return each output piece's loss, over the common pieces and the batch's. (N, S), (N, L) -> (pieces,)"""
        hidden, real = self.decode(inputs, self.read(inputs), pad(outputs, (1, -1), value=BLANK)), outputs != BLANK
        options = torch.cat([self.common, inputs.flatten(), outputs.flatten()]).unique()
        logits = linear(hidden[real], self.head[options]).float()
        return cross_entropy(logits, torch.searchsorted(options, outputs[real]), reduction="none")
