"""The protocol of an objective's terms."""

from torch import Tensor, nn

from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources


class Term(nn.Module):
    """One factor of the objective, in log space. Minus infinity forbids a candidate.

    It is a module so that its buffers and models move to the search's device.
    """

    cheap = True
    """Whether it can score every candidate of a step. In fast mode a costly term scores only the likely ones."""

    def prepare(self, sources: Sources) -> None:
        """Work out what depends on the inputs alone. Called once for each batch."""

    def forward(self, candidates: Candidates) -> Tensor:
        """Return each candidate's log score, (R, C). Row r belongs to source `candidates.rows[r]`."""
        raise NotImplementedError

    def estimate(self, candidates: Candidates) -> Tensor | None:
        """Return a costly term's quick guess at its scores, (R, C), or None if it has no guess."""
        return None
