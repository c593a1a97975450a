"""The term that rewards a sentence for being easy to read."""

import math

import torch
from torch import Tensor

from lightning_upsa.objective.term import Term
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.text.english.readability import counts, reading_ease

FLOOR = 10  # Flesch's score can fall below 0, which has no logarithm


class ReadingEase(Term):
    """Scores ln(FLOOR + Flesch's reading ease). A negative ease counts as 0."""

    def forward(self, candidates: Candidates) -> Tensor:
        scores = [[reading_ease(*counts(new)) for new in news] for _, _, news in candidates.spelled]
        smoothed = [[math.log(FLOOR + max(score, 0)) for score in row] for row in scores]
        return torch.tensor(smoothed, device=candidates.rows.device)
