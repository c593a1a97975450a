"""The gain in iBLEU at equal self-BLEU. iBLEU rises with mere copying, so a plain difference can mislead."""

from collections.abc import Hashable, Sequence

import numpy as np

from lightning_upsa.tasks.metrics.intervals import bounds, resampled_means


def gain_at_equal_self_bleu(
    system: np.ndarray, curve: Sequence[np.ndarray], sources: Sequence[Hashable]
) -> dict[str, float | list[float]] | None:
    """Return a system's iBLEU less the curve's at the same self-BLEU, with its interval, or None beyond the curve.

    Each array is (rows, 2): self-BLEU and iBLEU. The curve joins its systems' means by straight lines.
    """
    rows = np.stack([system, *curve], 1)  # (rows, systems, 2)
    means = rows.mean(0)
    if not means[1:, 0].min() <= means[0, 0] <= means[1:, 0].max():
        return None
    samples = resampled_means(rows.reshape(len(rows), -1), sources, seed=0).reshape(-1, *means.shape)
    return {"gain": _gain(means), "interval": bounds(np.array([*map(_gain, samples)])).tolist()}


def _gain(means: np.ndarray) -> float:
    (self_bleu, ibleu), curve = means[0], means[1:][means[1:, 0].argsort()]
    return float(ibleu - np.interp(self_bleu, *curve.T))
