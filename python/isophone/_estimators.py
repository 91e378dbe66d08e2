"""The scikit-learn estimators. They load on first use, since importing scikit-learn takes a second."""

from __future__ import annotations

import numbers
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from isophone import _native

RandomState = int | np.random.RandomState | None


def _points(estimator: BaseEstimator, X: ArrayLike, **checks: Any) -> NDArray[np.float32]:
    points = validate_data(estimator, X, dtype=[np.float64, np.float32], **checks)
    with np.errstate(over="ignore"):
        return np.require(points, dtype=np.float32, requirements=["C", "A"])


def _count(value: int, name: str) -> int:
    return int(check_scalar(value, name, numbers.Integral, min_val=1))


def _seed(random_state: RandomState) -> int:
    """A number is the seed itself, as for ``--seed``."""
    generator = check_random_state(random_state)
    return int(random_state if isinstance(random_state, numbers.Integral) else generator.randint(2**31))


def _threads(n_jobs: int | None) -> int | None:
    return None if n_jobs is None or n_jobs < 0 else n_jobs


class IntrinsicBasis(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The smoothest functions on the points' neighbour graph, in a form that extends to new points.

    This is Jansen and Niyogi's out-of-sample Laplacian eigenmap, on any points. For speech,
    :func:`isophone.fit` does better, because its graph joins different speakers.

    Parameters
    ----------
    n_components : int
        Functions to keep. Fewer are kept if the points allow no more: the linear kernel gives at most one
        for each feature.
    n_neighbors : int
        Each point is joined to this many nearest others, or to all if there are fewer.
    kernel : {"gaussian", "linear"}
    smoothness : float
        The paper's ξ: how much smoothness on the graph counts against simplicity.
    n_landmarks : int
        Points on which the Gaussian kernel is expanded.
    random_state : int, RandomState or None
        Picks the landmarks.
    n_jobs : int or None
        Threads; every core by default. The result does not depend on it.

    Attributes
    ----------
    eigenvalues_ : ndarray of shape (n_components_,)
        Rising; the smaller, the smoother.
    n_components_ : int
    n_features_in_ : int

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 5))
    >>> IntrinsicBasis(n_components=3).fit(X[:250]).transform(X[250:]).shape
    (50, 3)
    """

    def __init__(
        self,
        n_components: int = 13,
        *,
        n_neighbors: int = 10,
        kernel: Literal["gaussian", "linear"] = "gaussian",
        smoothness: float = 1.0,
        n_landmarks: int = 500,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.kernel = kernel
        self.smoothness = smoothness
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> IntrinsicBasis:
        """Learn the functions from ``X``, of shape (n_samples, n_features). ``y`` is ignored."""
        points = _points(self, X, ensure_min_samples=2)
        self._functions, self.eigenvalues_ = _native.fit_functions(
            points,
            min(_count(self.n_neighbors, "n_neighbors"), len(points) - 1),
            _count(self.n_components, "n_components"),
            (self.kernel, self.smoothness, _count(self.n_landmarks, "n_landmarks")),
            _seed(self.random_state),
            _threads(self.n_jobs),
        )
        self.n_components_ = self._n_features_out = len(self.eigenvalues_)
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """The functions' values at ``X``: float32, of shape (n_samples, n_components_)."""
        check_is_fitted(self)
        return _native.project(self._functions, _points(self, X, reset=False), _threads(self.n_jobs))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class LaplacianEigenmaps(BaseEstimator):  # type: ignore[misc]
    """Belkin and Niyogi's embedding: the smoothest non-constant solutions of L f = λ D f.

    Like scikit-learn's ``SpectralEmbedding``, it places only the points it is fitted on. Use
    :class:`IntrinsicBasis` for new ones.

    Parameters
    ----------
    n_components : int
    n_neighbors : int
        Each point is joined to this many nearest others, or to all if there are fewer.
    random_state : int, RandomState or None
        Starts the eigensolver.
    n_jobs : int or None
        Threads; every core by default. The result does not depend on it.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
    eigenvalues_ : ndarray of shape (n_components,)
    n_connected_components_ : int
        The pieces that the graph fell into. They are joined at their closest points.
    n_features_in_ : int

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 5))
    >>> LaplacianEigenmaps(n_components=2).fit_transform(X).shape
    (300, 2)
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int = 10,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> LaplacianEigenmaps:
        """Embed ``X``, of shape (n_samples, n_features). ``y`` is ignored."""
        points = _points(self, X, ensure_min_samples=2)
        self.embedding_, self.eigenvalues_, self.n_connected_components_ = _native.eigenmap(
            points,
            min(_count(self.n_neighbors, "n_neighbors"), len(points) - 1),
            _count(self.n_components, "n_components"),
            _seed(self.random_state),
            _threads(self.n_jobs),
        )
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> NDArray[np.float64]:
        """Embed ``X``, and return ``embedding_``."""
        return self.fit(X).embedding_
