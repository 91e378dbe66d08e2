"""The building blocks, against plain NumPy and on arrays of every layout."""

import multiprocessing
import pickle

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import isophone

RNG = np.random.default_rng(0)
PCM = RNG.integers(-20000, 20000, 8000, dtype=np.int16)
# Exact in float32, so that every layout holds the same numbers.
POINTS = RNG.normal(size=(120, 5)).astype(np.float32)
MEANS = POINTS[:6]
COVARIANCES = np.stack([np.cov(part.T) for part in np.split(POINTS, 6)]).astype(np.float32)


def layouts(array):
    strided = np.repeat(array, 2, axis=-1)[..., ::2]
    backwards = array[::-1].copy()[::-1]
    swapped = array.astype(array.dtype.newbyteorder())
    return [array.astype(np.float64), np.asfortranarray(array), strided, backwards, swapped, array.tolist()]


FUNCTIONS = {
    "spectrogram": (
        lambda x: isophone.spectrogram(x, rate=22050, kind="mfcc"),
        PCM.astype(np.float32) / 32768,
    ),
    "means": (lambda x: isophone.bhattacharyya(x, COVARIANCES), MEANS),
    "covariances": (lambda x: isophone.bhattacharyya(MEANS, x), COVARIANCES),
    "dtw": (lambda x: isophone.dtw(x, POINTS[:30]), POINTS),
    "neighbors": (lambda x: isophone.nearest_neighbors(x, 3)[0], POINTS),
    "structure": (lambda x: isophone.structure(x, "abc" * 40).edges, POINTS),
    "basis": (lambda x: isophone.IntrinsicBasis(3).fit_transform(x), POINTS),
    "eigenmaps": (lambda x: isophone.LaplacianEigenmaps(3).fit_transform(x), POINTS),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_layout_and_precision_do_not_matter(name):
    function, array = FUNCTIONS[name]
    expected = function(array)
    for other in layouts(array):
        np.testing.assert_array_equal(function(other), expected)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_nan_and_wrong_shapes_are_refused_with_the_cause(name):
    function, array = FUNCTIONS[name]
    spoiled = array.copy()
    spoiled.flat[7] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        function(spoiled)
    for misshapen in (array[None, None], array[:0]):
        with pytest.raises(ValueError, match="shape|dim|0 tokens|1 tokens"):
            function(misshapen)


def test_integer_samples_are_pcm():
    mel = lambda samples: isophone.spectrogram(samples, rate=16000, kind="mel")
    np.testing.assert_array_equal(mel(PCM), mel(PCM / 32768))
    np.testing.assert_array_equal(mel(PCM.astype(np.int32) << 16), mel(PCM))
    np.testing.assert_array_equal(mel((PCM // 256 + 128).astype(np.uint8)), mel(PCM // 256 / 128))
    for samples, rate, cause in [
        (PCM.astype(np.int64), 16000, "full scale"),
        (PCM, None, "rate"),
        (PCM, 16, "16 Hz"),
    ]:
        with pytest.raises(ValueError, match=cause):
            isophone.spectrogram(samples, rate=rate)


def test_bhattacharyya_equals_the_formula():
    means, covariances = MEANS.astype(float), COVARIANCES.astype(float)
    difference, pooled = means[:, None] - means, (covariances[:, None] + covariances) / 2
    own = np.linalg.slogdet(covariances)[1]
    expected = np.einsum("abi,abij,abj->ab", difference, np.linalg.inv(pooled), difference) / 8
    expected += np.linalg.slogdet(pooled)[1] / 2 - (own[:, None] + own) / 4
    np.testing.assert_allclose(isophone.bhattacharyya(means, covariances), expected, atol=1e-12)
    covariances[2] = 1
    with pytest.raises(ValueError, match=r"covariances\[2\] is not positive definite"):
        isophone.bhattacharyya(means, covariances)


def test_dtw_distances_follow_their_paths():
    sequences = [POINTS[:20], POINTS[20:55], POINTS[55:70]]
    distances = isophone.dtw_distances(sequences, metric="euclidean")
    np.testing.assert_allclose(
        isophone.dtw_distances(sequences[:1], sequences[1:], metric="euclidean"), distances[:1, 1:], 1e-5
    )
    rows, columns = isophone.dtw_path(sequences[0], sequences[1], metric="euclidean").T
    assert np.linalg.norm(sequences[0][rows] - sequences[1][columns]) == pytest.approx(distances[0, 1], 1e-5)


def test_neighbors_agree_with_scikit_learn():
    for queries in (None, POINTS[:9] + 0.1):
        distances, indices = NearestNeighbors(n_neighbors=4).fit(POINTS).kneighbors(queries)
        found = isophone.nearest_neighbors(POINTS, 4, queries=queries)
        np.testing.assert_allclose(found[0], distances, 1e-4)
        np.testing.assert_array_equal(found[1], indices)


def test_the_tube_response_peaks_at_the_formants():
    tract, hertz = {"lengths": [9, 8], "areas": np.array([1, 7])}, np.arange(600.0, 900.0)
    first = isophone.tube.formants(**tract).frequency["F1"]
    assert first == pytest.approx(749, rel=0.005)
    assert hertz[np.abs(isophone.tube.response(hertz, **tract)).argmax()] == pytest.approx(first, abs=1)
    assert isophone.tube.manifold(lengths=[(14, 19)], areas=4, samples=200).figure.svg()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [isophone.IntrinsicBasis(), isophone.LaplacianEigenmaps()], ids=str)
def test_scikit_learn_accepts_the_estimator(estimator):
    check_estimator(estimator)


def test_both_estimators_unroll_a_spiral():
    turn = np.sort(RNG.uniform(3, 14, 900))
    spiral = np.column_stack([turn * np.cos(turn), turn * np.sin(turn)])
    pipeline = make_pipeline(StandardScaler(), isophone.IntrinsicBasis(1, smoothness=1e3)).fit(spiral[::2])
    unseen = pickle.loads(pickle.dumps(pipeline)).transform(spiral[1::2])
    embedded = isophone.LaplacianEigenmaps(1).fit_transform(spiral[1::2])
    for coordinate in (unseen, embedded):
        assert abs(np.corrcoef(coordinate[:, 0], turn[1::2])[0, 1]) > 0.9


def every_kind_of_call(corpus):
    long_signal = np.tile(PCM, 200)
    return [
        isophone.spectrogram(long_signal, rate=44100, kind="mfcc"),
        isophone.bhattacharyya(MEANS, COVARIANCES),
        isophone.LaplacianEigenmaps().fit_transform(POINTS),
        isophone.analyze(corpus, speakers=["man1", "man2"], quiet=True).contrasts.distance,
    ]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_calls_work_after_fork(corpus):
    before = every_kind_of_call(corpus)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        after = pool.apply_async(every_kind_of_call, [corpus]).get(timeout=120)
    for first, second in zip(before, after, strict=True):
        np.testing.assert_array_equal(first, second)
