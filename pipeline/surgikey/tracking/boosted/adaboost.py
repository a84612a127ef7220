"""AdaBoost over decision stumps on byte-valued features."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numba import njit

from surgikey.devices import threads, usual_threads

TRIED = 300
"""Features drawn in each round."""
SHRINKAGE = 0.4
"""Smaller steps spread the vote over more features, which steadies it on frames unlike those labelled."""
NEGLIGIBLE = 0.02
"""The lightest examples, with this share of the weight, have no say in the choice of a stump."""


def boost(
    table: np.ndarray, positive: np.ndarray, rounds: int, rng: np.random.Generator, advance: Callable[[], None]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From `table` (features, examples): each stump's feature, its cut, and its signed say for values above the cut."""
    signs = np.where(positive, 1.0, -1.0)
    weights = 0.5 / np.where(positive, positive.sum(), (~positive).sum())
    chosen, cuts, says = np.empty(rounds, int), np.empty(rounds, np.uint8), np.empty(rounds)
    for number in range(rounds):
        lightest = np.sort(weights)
        heard = np.flatnonzero(weights >= lightest[lightest.cumsum().searchsorted(NEGLIGIBLE)])
        tried = np.array_split(rng.choice(len(table), min(TRIED, len(table)), replace=False), usual_threads())
        best_of = partial(_best_stump, table, heard, (signs * weights)[heard])
        _, chosen[number], cuts[number] = max(threads().map(best_of, tried))
        agreement = np.where(table[chosen[number]] > cuts[number], signs, -signs)
        says[number] = SHRINKAGE * np.arctanh(np.clip(weights @ agreement, -0.999, 0.999))
        weights *= np.exp(-says[number] * agreement)
        weights /= weights.sum()
        advance()
    return chosen, cuts, says


@njit(cache=True, nogil=True)
def _best_stump(table: np.ndarray, heard: np.ndarray, signed: np.ndarray, tried: np.ndarray) -> tuple[float, int, int]:
    """Its edge over chance, its feature and its cut."""
    best, total = (-1.0, 0, 0), signed.sum()
    for feature in tried:
        bins, row = np.zeros(256), table[feature]
        for number in range(len(heard)):
            bins[row[heard[number]]] += signed[number]
        edges = np.abs(total - 2 * bins.cumsum())
        cut = edges.argmax()
        if edges[cut] > best[0]:
            best = edges[cut], feature, cut
    return best
