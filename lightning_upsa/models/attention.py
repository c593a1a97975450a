"""DeBERTa's disentangled attention (He et al., 2021), over only the distances that a batch can hold."""

from typing import Any

import torch
from torch import Tensor, nn


class NearAttention(nn.Module):
    """DeBERTa's self-attention, projecting only the relative positions that the batch can contain.

    Projecting all 512 in every pass would be half of the model's work on sentences. It takes over a layer's projections
    under their own names, so that an adapter fits either implementation.
    """

    def __init__(self, layer: Any, heads: int) -> None:
        super().__init__()
        self.query_proj, self.key_proj, self.value_proj = layer.query_proj, layer.key_proj, layer.value_proj
        self.dropout, self.pos_dropout, self.heads = layer.dropout, layer.pos_dropout, heads

    def forward(
        self, hidden: Tensor, mask: Tensor, *_: Any, relative_pos: Tensor, rel_embeddings: Tensor, **__: Any
    ) -> tuple[Tensor, None]:
        """Return the attended states, (B, L, H). `relative_pos` is (1, L, L), and `rel_embeddings` is (2 R, H)."""
        middle = len(rel_embeddings) // 2
        reach = min(hidden.shape[1], middle)
        near = self.pos_dropout(rel_embeddings[None, middle - reach : middle + reach])
        queries, keys = self._by_head(self.query_proj(hidden)), self._by_head(self.key_proj(hidden))
        scale = (3 * queries.shape[-1]) ** 0.5  # three scores are added up

        def by_distance(content: Tensor, projection: nn.Module, distances: Tensor) -> Tensor:
            scores = content @ self._by_head(projection(near)).mT  # (B, heads, L, 2 reach)
            places = (reach + distances).clamp(0, 2 * reach - 1)
            return scores.gather(-1, places.expand(*content.shape[:2], -1, -1)) / scale

        to_position = by_distance(queries, self.key_proj, relative_pos)
        from_position = by_distance(keys, self.query_proj, -relative_pos).mT
        scores = queries @ (keys.mT / scale) + (to_position + from_position)
        weights = scores.masked_fill(~mask.bool(), torch.finfo(scores.dtype).min).softmax(-1)
        attended = self.dropout(weights) @ self._by_head(self.value_proj(hidden))
        return attended.transpose(1, 2).flatten(2), None

    def _by_head(self, states: Tensor) -> Tensor:
        """Split the last dimension into heads. (B, L, H) -> (B, heads, L, H / heads)"""
        return states.unflatten(-1, (self.heads, -1)).transpose(1, 2).contiguous()


def use_near_attention(network: Any) -> None:
    """Replace each attention layer with `NearAttention`, if the model is built like DeBERTa v3."""
    config = network.config
    shares_keys = config.model_type == "deberta-v2" and getattr(config, "share_att_key", False)
    if shares_keys and config.relative_attention and set(config.pos_att_type or ()) == {"c2p", "p2c"}:
        for name, layer in list(network.named_modules()):
            if name.endswith(".attention.self"):
                network.set_submodule(name, NearAttention(layer, config.num_attention_heads))
