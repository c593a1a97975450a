"""Two ways in which the code of UPSA's authors differs from ours, as methods for authors.yaml."""

from dataclasses import dataclass, field, replace

import torch

from lightning_upsa.search.edits import Insert, choose_position
from lightning_upsa.search.methods.upsa import upsa
from lightning_upsa.text.vocabulary import PAD

REMEMBERED = 6  # words for each chain, beside those of its input


@dataclass
class Remembering:
    """A word proposer whose shortlist ends with the last new words that each chain has held."""

    proposer: object
    sources: object = None
    held: torch.Tensor = field(init=False)

    def shortlist(self, states, rows, start, stop, count, extra):
        if states.sources is not self.sources:
            self.sources, self.held = states.sources, states.tokens.new_full((len(states.tokens), REMEMBERED), PAD)
        known = torch.cat([states.sources.tokens, self.held], 1)
        new = states.tokens.masked_fill((states.tokens[..., None] == known[:, None]).any(2), PAD).amax(1, keepdim=True)
        self.held = torch.where(new != PAD, torch.cat([new, self.held[:, :-1]], 1), self.held)
        held = self.held[rows]
        words, gain = self.proposer.shortlist(
            states, rows, start, stop, count - REMEMBERED, torch.cat([held, extra], 1)
        )
        listed = (held[..., None] == words[:, None, : count - REMEMBERED]).any(2)
        words[:, count - REMEMBERED : count] = held.masked_fill(listed, PAD)
        return words, gain


def with_history(models, config):
    models.proposer = Remembering(models.proposer)
    return upsa(models, config)


class InsertBefore(Insert):
    """It never adds a word at the end."""

    def propose(self, states, rows, step, noise):
        start, possible = choose_position(lengths := states.lengths[rows], step, noise, self.config)
        return self.offer(states, rows, start, start, possible & (lengths < self.config.max_words))


def closed_end(models, config):
    recipe = upsa(models, config)
    edits = [InsertBefore(one.proposer, one.config) if one.kind == "insert" else one for one in recipe.search.edits]
    return replace(recipe, search=replace(recipe.search, edits=edits))
