"""Beam search with the seq2seq."""

import torch
from torch import Tensor

from lightning_upsa.models.seq2seq import WordTransformer
from lightning_upsa.text.vocabulary import END, PAD

EXTRA_WORDS = 8  # how much longer than its input an output may be


def beam_search(model: WordTransformer, source: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """Return each input's likeliest outputs, best first, and their log probabilities.

    (B, S) -> (B, width, L), (B, width)
    """
    size = len(source)
    limit = ((source != PAD).sum(1) + EXTRA_WORDS).repeat_interleave(width)
    ended, memory = (part.repeat_interleave(width, 0) for part in model.encode(source))
    tokens, done = source.new_zeros(size * width, 0), torch.zeros_like(limit, dtype=torch.bool)
    scores = memory.new_full((size, width), -torch.inf)
    scores[:, 0] = 0
    while not done.all():
        # A finished beam has one continuation: padding, at no cost.
        words, gains = tokens.new_full((len(done), width), PAD), scores.new_full((len(done), width), -torch.inf)
        gains[:, 0], live = 0, ~done
        options, chances = model.next_words(ended[live], memory[live], tokens[live])
        allowed = torch.where(
            options == END, tokens.shape[1] > 0, (options > END) & (limit[live, None] > tokens.shape[1])
        )
        count = min(width, options.shape[1])
        best = chances.masked_fill(~allowed, -torch.inf).topk(count)
        words[live, :count], gains[live, :count] = options.gather(1, best.indices), best.values
        scores, chosen = (scores.view(-1, 1) + gains).view(size, -1).topk(width)
        parents = (torch.arange(size, device=source.device)[:, None] * width + chosen // width).flatten()
        word = words.view(size, -1).gather(1, chosen).flatten()
        done = (word <= END) | scores.flatten().isinf()
        tokens = torch.cat([tokens[parents], word.masked_fill(done, PAD)[:, None]], 1)
    return tokens.view(size, width, -1), scores
