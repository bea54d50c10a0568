"""Fits the autoencoder to non-responsive mail, and measures its errors on mail it has not seen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import vstack

from models.autoencoder import Autoencoder, Error, network_inputs
from models.vocabulary import Floats, Integers
from sources.errors import InputError
from training import network
from training.corpus import Corpus, as_matrix
from training.settings import Settings
from training.splitting import FOLDS, deal

_COMMONEST_TERMS = 2000
_CLASSIC_SHARE = 0.03
# Enough errors to place a 1% threshold within a few tenths of a point. More folds add only time.
_ENOUGH_ERRORS = 4000


@dataclass(frozen=True)
class Outliers:
    columns: Integers
    """The corpus's columns that the network knows, in the network's order."""
    autoencoder: Autoencoder
    loss: tuple[float, ...]

    def errors(self, corpus: Corpus, rows: Integers) -> Floats:
        return np.concatenate([self.autoencoder.errors(b) for b in corpus.bags(rows, self.columns)])


def fit_outliers(
    corpus: Corpus, rows: Integers, settings: Settings, advance: Callable[[float], None]
) -> Outliers:
    """Train on `rows` alone, calling `advance` with shares of the work that add up to 1."""
    classic = settings.preset == "classic"
    error: Error = "classic" if classic else settings.error
    recipe = network.CLASSIC if classic else network.DEFAULT
    columns = _choose_terms(corpus, rows, classic)
    width = len(columns)
    blocks = [as_matrix(network_inputs(b, width, error), width) for b in corpus.bags(rows, columns)]
    fitted, loss = network.fit_network(
        vstack(blocks, format="csr"), recipe, settings.seed, lambda: advance(1 / recipe.epochs)
    )
    return Outliers(columns, Autoencoder(error, *fitted.get_weights()), loss)


def unseen_errors(
    corpus: Corpus, rows: Integers, settings: Settings, advance: Callable[[float], None]
) -> Floats:
    """Errors on `rows` from networks trained without them; NaN for those that were not needed."""
    folds = deal(corpus.groups[rows], np.zeros_like(rows), settings.seed)
    needed = min(FOLDS, -(-_ENOUGH_ERRORS * FOLDS // len(rows)))
    errors = np.full(len(rows), np.nan)
    for fold in range(needed):
        fitted = fit_outliers(corpus, rows[folds != fold], settings, lambda s: advance(s / needed))
        errors[folds == fold] = fitted.errors(corpus, rows[folds == fold])
    return errors


def _choose_terms(corpus: Corpus, rows: Integers, classic: bool) -> Integers:
    frequencies = corpus.frequencies(rows)
    columns = np.flatnonzero(frequencies > (_CLASSIC_SHARE * len(rows) if classic else 0))
    if not len(columns):
        raise InputError("The non-responsive emails have no words in common to learn from.")
    # Ties go by spelling, since column numbers depend on what other mail was read first.
    order = np.lexsort((np.array(corpus.terms(columns)), -frequencies[columns]))
    return columns[order if classic else order[:_COMMONEST_TERMS]]
