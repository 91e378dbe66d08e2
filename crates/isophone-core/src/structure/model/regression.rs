//! Generalised least squares for token = category + previous phone + next phone + word.
//!
//! Neighbours and words are random effects, whose covariances are multiples of the residual one. The two multiples
//! come from Fisher scoring of the restricted likelihood. A word belongs to one category, so words and categories
//! are both eliminated in closed form, and only the neighbours need a factorisation.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::linalg::{gram, matmul, solve_positive};

/// Variances relative to the residual one, as in read English.
const FIRST_GUESS: Variances = Variances { words: 0.25, neighbours: 0.12 };
const SCORING_STEPS: usize = 2;
const LARGEST_VARIANCE: f64 = 10.0;
/// Words vary most in a few directions, so their mean variance understates what they do to a test.
const WORD_MARGIN: f64 = 1.25;

/// One token's place in the model. Each kind of index counts from zero with no gaps.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub category: usize,
    /// The effects of the previous and the next phone, numbered together.
    pub neighbours: [usize; 2],
    /// Numbered in the order of their first tokens. All tokens of one are of one category.
    pub word: usize,
}

/// Variances are in units of a token's, which holds its word's.
pub(super) struct Regression {
    /// A row for each category.
    pub coefficients: Array2<f64>,
    /// The covariance of the coefficients, categories × categories.
    pub covariance: Array2<f64>,
    /// Categories × neighbours: the share of its tokens beside each.
    pub shares: Array2<f64>,
    /// Of tokens about the fit.
    pub scatter: Array2<f64>,
    /// The sum of each category's squared residuals.
    pub spreads: Vec<f64>,
    pub neighbour_variance: f64,
}

#[derive(Clone, Copy)]
struct Variances {
    words: f64,
    neighbours: f64,
}

struct Word {
    category: usize,
    tokens: f64,
    /// How many of its tokens have each neighbour.
    neighbours: Vec<(usize, f64)>,
}

impl Word {
    /// Of each of its tokens.
    fn weight(&self, variances: Variances) -> f64 {
        1.0 / (1.0 + self.tokens * variances.words)
    }
}

/// The sums that do not depend on the variances.
struct Sums {
    categories: usize,
    freedom: f64,
    words: Vec<Word>,
    /// Of the values, a row for each word and for each neighbour.
    by_word: Array2<f64>,
    by_neighbour: Array2<f64>,
    /// How many tokens have each two neighbours.
    crossed: Array2<f64>,
    squares: f64,
}

/// The fit at given variances.
struct Solution {
    variances: Variances,
    /// Each category's total weight, and its weighted mean of the values and of the neighbours.
    totals: Array1<f64>,
    means: Array2<f64>,
    shares: Array2<f64>,
    /// The neighbours' normal equations, with no prior.
    normal: Array2<f64>,
    right: Array2<f64>,
    /// Of the identity plus `normal` times the neighbours' variance.
    inverse: Array2<f64>,
    /// The neighbours' effects over their variance, which may be zero.
    pulls: Array2<f64>,
    coefficients: Array2<f64>,
    /// The sum of each word's residuals, before its own effect.
    left: Array2<f64>,
}

impl Regression {
    /// `values` has a row for each of `rows`, of which there is at least one.
    pub fn fit(rows: &[Row], values: ArrayView2<f64>) -> Option<Self> {
        let sums = Sums::of(rows, values);
        let repeats_words = sums.words.len() < rows.len();
        let has_neighbours = sums.crossed.nrows() > 2;
        let possible = |Variances { words, neighbours }| Variances {
            words: if repeats_words { words } else { 0.0 },
            neighbours: if has_neighbours { neighbours } else { 0.0 },
        };
        let mut variances = possible(FIRST_GUESS);
        for _ in 0..if repeats_words || has_neighbours { SCORING_STEPS } else { 0 } {
            variances = possible(sums.scored(&sums.solve(variances)?));
        }
        let solution = sums.solve(Variances { words: WORD_MARGIN * variances.words, ..variances })?;
        Some(sums.regression(solution, rows, values))
    }
}

impl Sums {
    fn of(rows: &[Row], values: ArrayView2<f64>) -> Self {
        let count = |index: fn(&Row) -> usize| rows.iter().map(index).max().map_or(0, |last| last + 1);
        let (categories, neighbours) =
            (count(|row| row.category), count(|row| row.neighbours[0].max(row.neighbours[1])));
        let mut sums = Self {
            categories,
            freedom: (rows.len() - categories) as f64,
            words: Vec::new(),
            by_word: Array2::zeros((count(|row| row.word), values.ncols())),
            by_neighbour: Array2::zeros((neighbours, values.ncols())),
            crossed: Array2::zeros((neighbours, neighbours)),
            squares: squares(values),
        };
        for (index, row) in rows.iter().enumerate() {
            if row.word == sums.words.len() {
                sums.words.push(Word { category: row.category, tokens: 0.0, neighbours: Vec::new() });
            }
            let word = &mut sums.words[row.word];
            word.tokens += 1.0;
            add_row(&mut sums.by_word, row.word, 1.0, values, index);
            for neighbour in row.neighbours {
                match word.neighbours.iter_mut().find(|(known, _)| *known == neighbour) {
                    Some((_, count)) => *count += 1.0,
                    None => word.neighbours.push((neighbour, 1.0)),
                }
                add_row(&mut sums.by_neighbour, neighbour, 1.0, values, index);
                row.neighbours.iter().for_each(|&other| sums.crossed[[neighbour, other]] += 1.0);
            }
        }
        sums
    }

    fn solve(&self, variances: Variances) -> Option<Solution> {
        let (mut normal, mut right) = (self.crossed.clone(), self.by_neighbour.clone());
        let mut totals = Array1::zeros(self.categories);
        let [mut sums, mut counts] =
            [right.ncols(), right.nrows()].map(|width| Array2::zeros((self.categories, width)));
        for (index, word) in self.words.iter().enumerate() {
            let weight = word.weight(variances);
            totals[word.category] += weight * word.tokens;
            add_row(&mut sums, word.category, weight, self.by_word.view(), index);
            for &(neighbour, count) in &word.neighbours {
                let shared = variances.words * weight * count;
                counts[[word.category, neighbour]] += weight * count;
                add_row(&mut right, neighbour, -shared, self.by_word.view(), index);
                word.neighbours.iter().for_each(|&(other, more)| normal[[neighbour, other]] -= shared * more);
            }
        }
        let [means, shares] = [&sums, &counts].map(|sums| sums / &totals.view().insert_axis(Axis(1)));
        normal -= &matmul(counts.t(), shares.view());
        right -= &matmul(counts.t(), means.view());
        let identity = Array2::eye(normal.nrows());
        let inverse = solve_positive((&normal * variances.neighbours + &identity).view(), identity.view())?;
        let pulls = matmul(inverse.view(), right.view());
        let coefficients = &means - matmul(shares.view(), pulls.view()) * variances.neighbours;
        let mut left = self.by_word.clone();
        for (index, word) in self.words.iter().enumerate() {
            add_row(&mut left, index, -word.tokens, coefficients.view(), word.category);
            for &(neighbour, count) in &word.neighbours {
                add_row(&mut left, index, -count * variances.neighbours, pulls.view(), neighbour);
            }
        }
        Some(Solution { variances, totals, means, shares, normal, right, inverse, pulls, coefficients, left })
    }

    /// The variances after one step of Fisher scoring.
    fn scored(&self, fit: &Solution) -> Variances {
        let Variances { words: of_words, neighbours: of_neighbours } = fit.variances;
        let row_squares = |matrix: &Array2<f64>| matrix.map_axis(Axis(1), |row| row.dot(&row));
        let (word_squares, left_squares) = (row_squares(&self.by_word), row_squares(&fit.left));
        let reach = matmul(fit.shares.view(), fit.inverse.view());
        let own_reach = (&reach * &fit.shares).sum_axis(Axis(1));
        let (mut explained, mut observed, mut expected, mut information) = (0.0, 0.0, 0.0, 0.0);
        for (index, word) in self.words.iter().enumerate() {
            let (weight, category) = (word.weight(fit.variances), word.category);
            // How far its neighbours are from its category's, in the metric of `inverse`.
            let mut apart = word.tokens.powi(2) * own_reach[category];
            for &(neighbour, count) in &word.neighbours {
                let beside =
                    word.neighbours.iter().map(|&(other, more)| more * fit.inverse[[neighbour, other]]);
                apart += count * (beside.sum::<f64>() - 2.0 * word.tokens * reach[[category, neighbour]]);
            }
            let total = weight * word.tokens;
            let free = total - total.powi(2) / fit.totals[category] - of_neighbours * weight.powi(2) * apart;
            explained += of_words * weight * word_squares[index];
            observed += weight.powi(2) * left_squares[index];
            (expected, information) = (expected + free, information + free * free);
        }
        explained +=
            row_squares(&fit.means).dot(&fit.totals) + of_neighbours * (&fit.right * &fit.pulls).sum();
        let noise = (self.squares - explained) / self.freedom.max(1.0);
        // An effect that the data cannot tell from the categories, as in a minimal pair, is given no variance.
        let step = |variance: f64, score: f64, information: f64| match information > 1e-6 && noise > 1e-9 {
            true => (variance + score / information).clamp(0.0, LARGEST_VARIANCE),
            false => 0.0,
        };
        let free = matmul(fit.inverse.view(), fit.normal.view());
        Variances {
            words: step(of_words, observed / noise - expected, information),
            neighbours: step(
                of_neighbours,
                squares(fit.pulls.view()) / noise - free.diag().sum(),
                squares(free.view()),
            ),
        }
    }

    fn regression(&self, fit: Solution, rows: &[Row], values: ArrayView2<f64>) -> Regression {
        let Variances { words: of_words, neighbours: of_neighbours } = fit.variances;
        // Taking out this much of a word's residuals leaves them independent.
        let own: Vec<f64> =
            self.words.iter().map(|word| (1.0 - word.weight(fit.variances).sqrt()) / word.tokens).collect();
        let (mut residuals, mut spreads) = (values.to_owned(), vec![0.0; self.categories]);
        for (index, row) in rows.iter().enumerate() {
            add_row(&mut residuals, index, -1.0, fit.coefficients.view(), row.category);
            if of_neighbours + of_words > 0.0 {
                add_row(&mut residuals, index, -own[row.word], fit.left.view(), row.word);
                for neighbour in row.neighbours {
                    add_row(&mut residuals, index, -of_neighbours, fit.pulls.view(), neighbour);
                }
            }
            spreads[row.category] += residuals.row(index).dot(&residuals.row(index));
        }
        let total = 1.0 + of_words;
        let reach = matmul(fit.shares.view(), fit.inverse.view());
        let covariance =
            matmul(reach.view(), fit.shares.t()) * of_neighbours + Array2::from_diag(&fit.totals.recip());
        Regression {
            coefficients: fit.coefficients,
            covariance: covariance / total,
            shares: fit.shares,
            scatter: (gram(residuals.view()) + gram(fit.pulls.view()) * of_neighbours) * total,
            spreads,
            neighbour_variance: of_neighbours / total,
        }
    }
}

fn squares(matrix: ArrayView2<f64>) -> f64 {
    matrix.fold(0.0, |sum, value| sum + value * value)
}

/// Adds a multiple of one matrix's row to another's. Slices are several times quicker here than row views.
#[inline]
fn add_row(to: &mut Array2<f64>, row: usize, scale: f64, from: ArrayView2<f64>, other: usize) {
    let width = to.ncols();
    let to = &mut to.as_slice_mut().expect("standard layout")[row * width..][..width];
    let from = &from.to_slice().expect("standard layout")[other * width..][..width];
    to.iter_mut().zip(from).for_each(|(sum, value)| *sum += scale * value);
}
