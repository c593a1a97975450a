"""The annealer's inner loops for a CPU, compiled by Numba on first use and then cached on disk.

Each does what torch code at its call site does, with no padding and no temporary arrays.
`linear.compiled_loops` decides when they are used.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import float32, njit

from lightning_upsa.text.vocabulary import PAD

Array = np.ndarray


def _jit(function: Callable[..., Any]) -> Any:
    options: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nnan", "nsz"}, "error_model": "numpy"}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # there is no folder to cache it in
        return njit(**options)(function)


@_jit
def _tanh(x: Any) -> Any:
    """Return tanh to within 3e-7, by Lambert's continued fraction. Unlike the library's, it can be vectorised."""
    x = min(max(x, float32(-9)), float32(9)) * float32(0.25)
    s = x * x
    above = x * (float32(135135) + s * (float32(17325) + s * (float32(378) + s)))
    below = float32(135135) + s * (float32(62370) + s * (float32(3150) + s * float32(28)))
    a, b = float32(2) * above * below, above * above + below * below  # the argument is doubled twice
    ratio = a / b
    return float32(2) * ratio / (float32(1) + ratio * ratio)


@_jit
def lstm_gates(products: Array, table: Array, words: Array, before: Array, after: Array, layer: int) -> None:
    """Write one layer's next hidden and cell states into `after`, given its matrix `products`.

    The first layer adds its words' rows of `table`. (N, 4H), (V, 4H), (N,), (N, layers, 2, H) twice
    """
    size, half = before.shape[3], float32(0.5)
    for n in range(len(words)):
        gates, old, hidden, cell = products[n], before[n, layer, 1], after[n, layer, 0], after[n, layer, 1]
        if layer == 0:
            own = table[words[n]]
            for i in range(4 * size):
                gates[i] += own[i]
        enter, forget, new, leave = gates[:size], gates[size : 2 * size], gates[2 * size : 3 * size], gates[3 * size :]
        for i in range(size):
            kept = (half + half * _tanh(half * forget[i])) * old[i]
            cell[i] = kept + (half + half * _tanh(half * enter[i])) * _tanh(new[i])
        for i in range(size):
            hidden[i] = (half + half * _tanh(half * leave[i])) * _tanh(cell[i])


@_jit
def _log_sum(logits: Array) -> Any:
    """Return the log-sum-exp. Each exponential is a short series for a 32nd of its argument, squared five times."""
    most, total = logits[0], float32(0)
    for i in range(len(logits)):
        most = logits[i] if logits[i] > most else most
    for i in range(len(logits)):
        x = max(logits[i] - most, float32(-32)) * float32(1 / 32)
        y = float32(1 / 6) + x * (float32(1 / 24) + x * (float32(1 / 120) + x * float32(1 / 720)))
        y = float32(1) + x * (float32(1) + x * (float32(0.5) + x * y))
        for _ in range(5):
            y *= y
        total += y
    return most + np.log(total)


@_jit
def log_sums(logits: Array) -> Array:
    """Return each row's log-sum-exp. (N, V) -> (N,)"""
    found = np.empty(len(logits), np.float32)
    for n in range(len(logits)):
        found[n] = _log_sum(logits[n])
    return found


@_jit
def best_sums(one: Array, other: Array, bias: Array, count: int) -> Array:
    """Return the indices of each row's `count` largest sums, with PAD where too few are finite.

    (R, V), (R, V), (V,) -> (R, count)
    """
    found, sums = np.full((len(one), count), PAD), np.empty(len(bias), np.float32)
    for r in range(len(one)):
        best, own, a, b = np.full(count, float32(-1e30)), found[r], one[r], other[r]
        for word in range(len(bias)):
            sums[word] = a[word] + b[word] + bias[word]
        for word in range(len(bias)):
            if sums[word] > best[-1]:  # seldom, since the common words come first
                at = count - 1
                while at and best[at - 1] < sums[word]:
                    best[at], own[at] = best[at - 1], own[at - 1]
                    at -= 1
                best[at], own[at] = sums[word], word
    return found


@_jit
def dots(table: Array, tokens: Array, directions: Array, counts: Array) -> Array:
    """Return the dot products of each token's vector with its row's first `counts` directions.

    (V, D), (R, N), (R, K, D), (R,) -> (R, N, K)
    """
    found = np.zeros((tokens.shape[0], tokens.shape[1], directions.shape[1]), np.float32)
    for r in range(tokens.shape[0]):
        for n in range(tokens.shape[1]):
            if tokens[r, n] != PAD:
                vector = table[tokens[r, n]]
                for k in range(counts[r]):
                    direction, total = directions[r, k], float32(0)
                    for d in range(len(vector)):
                        total += vector[d] * direction[d]
                    found[r, n, k] = total
    return found


@_jit
def _find(known: Array, key: int) -> int:
    """Return the index of `key` in the sorted array `known`, or 0 if it is absent."""
    low, high = 0, len(known) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if known[middle] < key else (low, middle)
    return low if known[low] == key else 0


@_jit
def ngram_matches(
    rows: Array, tokens: Array, start: Array, stop: Array, words: Array, keys: Array, counts: Array, width: int
) -> Array:
    """Return the candidates' clipped n-gram matches, as `Ngrams.matches` does.

    `keys` are (B, orders, ids), and `counts` are (B, orders, ids, N).
    """
    orders, room = keys.shape[1], tokens.shape[1] + words.shape[2]
    found = np.zeros((words.shape[0], words.shape[1], counts.shape[3], orders), np.float32)
    old, line, ids, seen = np.zeros((4, max(room, keys.shape[2])), np.int64)
    for r in range(len(rows)):
        known, allowed, length = keys[rows[r]], counts[rows[r]], 0
        while length < tokens.shape[1] and tokens[r, length] != PAD:
            old[length] = _find(known[0], tokens[r, length])
            length += 1
        last = np.full(2, -1)  # the latest candidates with no new word, and with one that no reference has
        for c in range(words.shape[1]):
            size = first = max(start[r, c], 0)
            for w in range(words.shape[2]):
                if words[r, c, w] != PAD:
                    line[size] = _find(known[0], words[r, c, w])
                    size += 1
            if size == first or (size == first + 1 and line[first] == 0):  # most are such, and match alike
                twin, last[size - first] = last[size - first], c
                if twin >= 0 and start[r, twin] == start[r, c] and stop[r, twin] == stop[r, c]:
                    for reference in range(allowed.shape[2]):
                        for n in range(orders):
                            found[r, c, reference, n] = found[r, twin, reference, n]
                    continue
            for i in range(first):
                line[i] = old[i]
            for i in range(stop[r, c], length):
                line[size] = old[i]
                size += 1
            for n in range(min(orders, size)):
                for i in range(size - n):
                    if n == 0 or not line[i + n]:
                        ids[i] = line[i + n]
                    elif ids[i]:
                        ids[i] = _find(known[n], ids[i] * width + line[i + n])
                    seen[ids[i]] += 1
                    for reference in range(allowed.shape[2]):
                        found[r, c, reference, n] += seen[ids[i]] <= allowed[n, ids[i], reference]
                for i in range(size - n):
                    seen[ids[i]] = 0
    return found
