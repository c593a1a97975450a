"""The figures of Lu's thesis (2022), chapter 4, to stand beside a sweep's."""

SCORES = {
    "BLEU": {"unguided": 18.16, "value": 18.67, "max-value": 18.81, "seq2seq": 20.20},
    "iBLEU": {"unguided": 12.40, "value": 13.11, "max-value": 13.12, "seq2seq": 13.42},
}
BY_K = {  # at k = 0, 0.1, ..., 1
    "Table 4.2": {
        "seq2seq": "0.272 0.369 0.430 0.499 0.548 0.586 0.616 0.647 0.665 0.696 0.713",
        "value": "0.272 0.266 0.259 0.251 0.241 0.228 0.211 0.189 0.160 0.123 0.078",
        "max-value": "0.272 0.272 0.272 0.270 0.267 0.263 0.255 0.242 0.222 0.194 0.156",
    },
    "Table 4.3": {
        "seq2seq": "0.272 0.360 0.420 0.488 0.537 0.575 0.604 0.635 0.653 0.685 0.705",
        "value": "0.272 0.266 0.259 0.251 0.241 0.228 0.211 0.189 0.160 0.123 0.078",
        "max-value": "0.272 0.272 0.272 0.270 0.267 0.263 0.254 0.242 0.222 0.194 0.156",
    },
    "Table 4.4": {
        "seq2seq": "21.1 21.2 21.3 21.3 21.4 21.6 21.9 22.3 23.2 24.5 24.0",
        "value": "21.1 18.2 17.5 17.1 17.4 17.5 17.7 18.6 20.0 22.0 21.9",
        "max-value": "21.1 18.2 17.4 17.2 16.8 16.4 17.4 18.2 20.3 23.6 27.3",
    },
    "Table 4.5": {
        "seq2seq": "3.52 3.51 3.55 3.45 3.42 3.36 3.23 3.08 2.63 1.62 0.68",
        "value": "3.52 3.33 3.17 3.11 3.17 3.12 2.82 2.77 2.55 2.10 1.96",
        "max-value": "3.52 3.25 3.15 3.06 2.90 2.75 2.73 2.73 2.29 1.54 1.38",
    },
}


def at(table: str, guide: str, k: float) -> str | None:
    """Return the figure in one of the thesis's tables for a guide at k, or None if it has none."""
    figures = BY_K.get(table, {}).get(guide, "").split()
    return {index / 10: figure for index, figure in enumerate(figures)}.get(k)
