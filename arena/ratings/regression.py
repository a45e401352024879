"""Linear models in which each observation involves a few of many entrants."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from arena.core.arrays import Float64Array
from arena.ratings.results import IntArray, renumber

_SINGULAR = 1e-11  # as a share of the largest eigenvalue


@dataclass(frozen=True)
class Design:
    """A sparse design matrix. Row i holds `values[i]` in `columns[i]`, both [rows, width].

    A column may occur several times in a row, and its values then add up.
    """

    columns: IntArray
    values: Float64Array
    size: int

    @classmethod
    def stack(cls, blocks: Sequence[tuple[IntArray, Sequence[float]]], size: int) -> "Design":
        """From blocks of rows, each with its columns [rows, width] and the values they share."""
        width = max(len(values) for _, values in blocks)
        columns, values = [], []
        for block, shared in blocks:
            padding = (0, width - len(shared))
            columns.append(np.pad(block, ((0, 0), padding), mode="edge"))
            values.append(np.tile(np.pad(np.array(shared, float), padding), (len(block), 1)))
        return cls(np.concatenate(columns), np.concatenate(values), size)

    @cached_property
    def matrix(self) -> Any:
        """As a SciPy array, [rows, size]."""
        return _sparse(self.columns, self.values, self.size)

    def gram(self, weights: Float64Array) -> Float64Array:
        """The weighted sum of each row times itself, [size, size]."""
        weighted = _sparse(self.columns, self.values * weights[:, None], self.size)
        gram: Float64Array = (self.matrix.T @ weighted).toarray()
        return gram

    def variances(self, covariance: Float64Array) -> Float64Array:
        """The variance of each row's prediction, [rows], given that of the parameters."""
        total = np.zeros(len(self.columns))
        for column, value in zip(self.columns.T, self.values.T, strict=True):
            total += value * (covariance[column[:, None], self.columns] * self.values).sum(axis=1)
        return total

    def cluster_noise(self, residuals: Float64Array, clusters: IntArray) -> Float64Array:
        """The sum over clusters of each one's gradient times itself, [size, size]."""
        gradients = self._by_cluster(residuals, clusters) @ self.matrix
        noise: Float64Array = (gradients.T @ gradients).toarray()
        return noise

    def cluster_counts(self, clusters: IntArray) -> IntArray:
        """How many clusters bear on each parameter, [size]."""
        weights = self._by_cluster(np.ones(len(clusters)), clusters) @ abs(self.matrix)
        return np.asarray((weights > _SINGULAR).sum(axis=0), dtype=np.int64)

    @staticmethod
    def _by_cluster(values: Float64Array, clusters: IntArray) -> Any:
        """[clusters, rows], with each row's value under its cluster."""
        cluster = renumber(clusters)
        return _sparse(cluster[:, None], values[:, None], int(cluster.max()) + 1).T


def null_projection(gram: Float64Array) -> Float64Array:
    """The projection onto the changes of parameters that change no prediction, [size, size]."""
    eigenvalues, vectors = np.linalg.eigh(gram)
    null = vectors[:, eigenvalues <= _SINGULAR * eigenvalues[-1]]
    projection: Float64Array = null @ null.T
    return projection


def pseudo_inverse(gram: Float64Array, null: Float64Array) -> Float64Array:
    """The inverse of a Gram matrix outside its `null_projection`."""
    return np.linalg.inv(gram + null) - null


def _sparse(columns: IntArray, values: Float64Array, size: int) -> Any:
    from scipy.sparse import csr_array  # Games without teams or roles never wait for this import.

    rows = np.repeat(np.arange(len(columns)), columns.shape[1])
    return csr_array((values.ravel(), (rows, columns.ravel())), shape=(len(columns), size))
