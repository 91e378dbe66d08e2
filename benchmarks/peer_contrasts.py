"""The contrasts of docs/methods/structure.md in NumPy and SciPy, to race against and to check against."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.linalg
import scipy.sparse
import scipy.special

POINTS = np.linspace(0.15, 0.85, 12)
COSINES = np.stack([np.ones(12), np.cos(np.pi * (np.arange(12) + 0.5) / 12)]) / 12
FIRST_OF_WORDS, FIRST_OF_NEIGHBOURS, ROUNDS, LARGEST_VARIANCE = 0.25, 0.12, 2, 10
WORD_MARGIN, PRIOR_TOKENS, CONTEXT_SPREAD = 1.25, 10, 1.6
CHANCE_MISMATCH, INTERACTION, MOST_INTERACTION, MOST_MISMATCH = 1.8, 1.7, 0.2, 0.4


def paths(frames: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The level and slope of each token, whose ends are counted in frames."""
    places = np.clip(starts[:, None] + POINTS * (ends - starts)[:, None] - 0.5, 0, len(frames) - 1)
    before = places.astype(int)
    share = (places - before)[..., None]
    points = frames[before] * (1 - share) + frames[np.minimum(before + 1, len(frames) - 1)] * share
    return (COSINES @ points).reshape(len(starts), -1)


def indicators(labels: np.ndarray) -> scipy.sparse.csr_array:
    codes = pd.factorize(labels, sort=True)[0]
    return scipy.sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))


@dataclass
class Regression:
    """token = category + previous + next + word, where all but the first are random effects."""

    names: np.ndarray
    counts: np.ndarray
    coefficients: np.ndarray
    variances: np.ndarray
    shares: np.ndarray
    scatter: np.ndarray
    residuals: np.ndarray
    codes: np.ndarray
    of_neighbours: float


def regression(tokens: pd.DataFrame, values: np.ndarray) -> Regression:
    codes, names = pd.factorize(tokens.category.to_numpy(), sort=True)
    unique = np.where(tokens.word == "", np.arange(len(tokens)).astype(str), "=" + tokens.word)
    words = indicators(codes + len(names) * pd.factorize(unique)[0]).T.tocsr()
    sides = scipy.sparse.hstack(
        [indicators(tokens[side].to_numpy()) for side in ("previous", "next")]
    ).tocsr()
    sizes, sums, around = words.sum(axis=1), words @ values, (words @ sides).toarray()
    owners = np.rint(words @ codes / sizes).astype(int)
    members, crossed, moved = indicators(owners).T.tocsr(), (sides.T @ sides).toarray(), sides.T @ values
    freedom, products = len(tokens) - len(names), values.T @ values

    of_words, of_neighbours = FIRST_OF_WORDS * (sizes.max() > 1), FIRST_OF_NEIGHBOURS
    for step in range(ROUNDS + 1):
        of_words *= WORD_MARGIN if step == ROUNDS else 1
        weights = 1 / (1 + sizes * of_words)
        totals, shared = members @ (sizes * weights), (of_words * weights)[:, None]
        means, shares = (members @ (weights[:, None] * part) / totals[:, None] for part in (sums, around))
        normal = crossed - around.T @ (shared * around) - shares.T @ (totals[:, None] * shares)
        right = moved - around.T @ (shared * sums) - shares.T @ (totals[:, None] * means)
        inverse = np.linalg.inv(np.eye(len(normal)) + of_neighbours * normal)
        pulls = inverse @ right
        coefficients = means - of_neighbours * shares @ pulls
        scatter = products - sums.T @ (shared * sums) - means.T @ (totals[:, None] * means)
        scatter -= of_neighbours * right.T @ pulls
        left = sums - sizes[:, None] * coefficients[owners] - of_neighbours * around @ pulls
        if step == ROUNDS:
            break
        noise, apart = np.trace(scatter) / max(1, freedom), around - sizes[:, None] * shares[owners]
        own = sizes * weights - (sizes * weights) ** 2 / totals[owners]
        own -= of_neighbours * weights**2 * ((apart @ inverse) * apart).sum(axis=1)
        free = inverse @ normal
        of_words = scored(of_words, ((weights[:, None] * left) ** 2).sum() / noise, own.sum(), own @ own)
        of_words *= sizes.max() > 1
        of_neighbours = scored(of_neighbours, (pulls**2).sum() / noise, np.trace(free), (free**2).sum())

    residuals = values - coefficients[codes] - of_neighbours * (sides @ pulls)
    residuals -= words.T @ (((1 - np.sqrt(weights)) / sizes)[:, None] * left)
    variances = np.diag(1 / totals) + of_neighbours * shares @ inverse @ shares.T
    total = 1 + of_words
    return Regression(
        *(names, np.bincount(codes), coefficients, variances / total, shares, scatter * total),
        *(residuals, codes, of_neighbours / total),
    )


def scored(variance: float, observed: float, expected: float, information: float) -> float:
    """One step of Fisher scoring. An effect that the data cannot tell from the categories has no variance."""
    if information < 1e-6:
        return 0.0
    return float(np.clip(variance + (observed - expected) / information, 0, LARGEST_VARIANCE))


def contrasts(tokens: pd.DataFrame, values: np.ndarray) -> pd.DataFrame:
    """Every pair of vowels and of consonants. `tokens` has category, consonant, previous, next and word."""
    within = values - pd.DataFrame(values).groupby(tokens.category.to_numpy()).transform("mean").to_numpy()
    values = (values - values.mean(axis=0)) @ np.linalg.inv(scipy.linalg.cholesky(within.T @ within))
    kinds = [tokens.consonant.to_numpy() == kind for kind in (False, True)]
    fits = [regression(tokens[rows], values[rows]) for rows in kinds if rows.any()]
    freedoms, size, tables = [(fit.counts - 1).sum() for fit in fits], values.shape[1], []
    for fit, own in zip(fits, freedoms, strict=True):
        others = sum(freedoms) - own
        lent = min(2 * size, others)
        borrowed = (sum(each.scatter for each in fits) - fit.scatter) * lent / max(1, others)
        freedom = own + lent
        precision = np.linalg.inv((fit.scatter + borrowed) / freedom)
        usual = (precision * fit.scatter).sum() / size / own
        spreads = np.bincount(fit.codes, (fit.residuals**2).sum(axis=1))
        scales = usual * (spreads * own / spreads.sum() + PRIOR_TOKENS) / (fit.counts - 1 + PRIOR_TOKENS)
        a, b = np.triu_indices(len(fit.names), 1)
        gaps, variances = fit.coefficients[a] - fit.coefficients[b], fit.variances
        noise = (variances[a, a] - variances[a, b]) * scales[a] + (
            variances[b, b] - variances[a, b]
        ) * scales[b]
        mismatch = ((fit.shares[a] - fit.shares[b]) ** 2).sum(axis=1)
        mismatch = np.maximum(0, mismatch - CHANCE_MISMATCH * (1 / fit.counts[a] + 1 / fit.counts[b]))
        context = (
            size
            * min(INTERACTION * fit.of_neighbours, MOST_INTERACTION)
            * np.minimum(mismatch, MOST_MISMATCH)
        )
        length, expected = ((gaps @ precision) * gaps).sum(axis=1), size * noise + context
        square = (length * (freedom - size - 1) / freedom - expected) / 8
        shape, rest = (
            expected**2 / (size * noise**2 + 2 * noise * context + (CONTEXT_SPREAD * context) ** 2),
            freedom - size + 1,
        )
        columns = {"phone_a": fit.names[a], "phone_b": fit.names[b], "square": square}
        columns["p_value"] = scipy.special.fdtrc(shape, rest, length / expected * rest / freedom)
        tables.append(pd.DataFrame(columns | {"distance": np.sqrt(np.maximum(0, square))}))
    return pd.concat(tables, ignore_index=True)
