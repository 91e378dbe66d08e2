//! How much of the variation among speakers a column explains: Anderson's PERMANOVA (2001).
//!
//! With G the doubly centred matrix of −½ d², a model with hat matrix H explains tr(H G). Covariates are taken out of
//! G before it is permuted, as Freedman and Lane do.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::variable::Variable;
use crate::linalg::matmul;
use crate::random::generator;

pub const PERMUTATIONS: usize = 999;
/// Orders that share one matrix product.
const ORDERS_PER_TASK: usize = 37;
/// Speakers who said less of one text resemble each other. The share that this alone explains is at most about this
/// many times the spread between groups of one over their tokens.
const SHARE_PER_SCARCITY: f64 = 8.0;
/// A column goes with the amount of speech only beyond this many times what chance explains of it.
const BEYOND_CHANCE: f64 = 4.0;

/// A sum of squares of one over tokens below this is rounding error.
const ROUNDING: f64 = 1e-20;

/// What to test.
#[derive(Clone, Copy)]
pub struct Design<'a> {
    pub tested: &'a Variable,
    pub covariates: &'a [&'a Variable],
    /// For a paired test: who each row is. Rows are then exchanged only within a person.
    pub persons: Option<&'a Variable>,
    /// How many tokens each row's distances rest on, if the amount of speech could matter.
    pub tokens: Option<&'a [f64]>,
}

/// The result for one column.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Permanova {
    /// The rows for which everything is known.
    pub speakers: usize,
    /// The column's degrees of freedom.
    pub freedom: usize,
    /// R²: the share of all the variation that the column explains beyond the covariates.
    pub share: f64,
    /// What `share` averages for a column that means nothing.
    pub chance: f64,
    /// The share that unequal amounts of speech could explain. The test is of what lies beyond it.
    pub allowance: f64,
    pub pseudo_f: f64,
    pub p_value: f64,
}

/// A linear model with an intercept: the means of some groups, and orthonormal directions beyond them.
struct Model {
    groups: Vec<Vec<usize>>,
    directions: Vec<Array1<f64>>,
}

impl Model {
    /// The first of `terms` is the one whose groups need no dummy columns, so any number of them is cheap.
    fn new(terms: &[&Variable], rows: &[usize]) -> Self {
        let mut groups = terms.first().map_or(Vec::new(), |first| first.groups_among(rows));
        groups.retain(|members| !members.is_empty());
        let rest = &terms[usize::from(!groups.is_empty())..];
        let groups = if groups.is_empty() { vec![(0..rows.len()).collect()] } else { groups };
        let mut model = Self { groups, directions: Vec::new() };
        for term in rest {
            if let Variable::Numbers(values) = term {
                model.add(rows.iter().map(|&row| values[row]).collect());
            }
            for members in term.groups_among(rows) {
                model
                    .add((0..rows.len()).map(|row| f64::from(members.binary_search(&row).is_ok())).collect());
            }
        }
        model
    }

    fn add(&mut self, column: Array1<f64>) {
        let rest = self.residual(column.clone());
        let length = rest.dot(&rest).sqrt();
        if length > 1e-9 * column.dot(&column).sqrt() {
            self.directions.push(rest / length);
        }
    }

    fn residual(&self, mut values: Array1<f64>) -> Array1<f64> {
        for members in &self.groups {
            let mean = members.iter().map(|&row| values[row]).sum::<f64>() / members.len() as f64;
            members.iter().for_each(|&row| values[row] -= mean);
        }
        for direction in &self.directions {
            let along = direction.dot(&values);
            values.scaled_add(-along, direction);
        }
        values
    }

    fn rank(&self) -> usize {
        self.groups.len() + self.directions.len()
    }

    /// (I − H) M (I − H), for a symmetric M.
    fn take_out(&self, mut matrix: Array2<f64>) -> Array2<f64> {
        for axis in [Axis(0), Axis(1)] {
            for mut lane in matrix.axis_iter_mut(axis) {
                let rest = self.residual(lane.to_owned());
                lane.assign(&rest);
            }
        }
        matrix
    }

    /// tr(H G) for a centred G, with the model's rows moved to each of the `orders`.
    fn explained(&self, gower: ArrayView2<f64>, orders: &[Vec<usize>]) -> Vec<f64> {
        let width = self.directions.len();
        let mut moved = Array2::zeros((orders.len() * width, gower.nrows()));
        for (index, mut row) in moved.outer_iter_mut().enumerate() {
            orders[index / width]
                .iter()
                .zip(&self.directions[index % width])
                .for_each(|(&to, &value)| row[to] = value);
        }
        let by_direction = (matmul(moved.view(), gower) * &moved).sum_axis(Axis(1)).to_vec();
        let of_group = |members: &Vec<usize>, order: &[usize]| {
            let with = |&a: &usize| members.iter().map(|&b| gower[[order[a], order[b]]]).sum::<f64>();
            members.iter().map(with).sum::<f64>() / members.len() as f64
        };
        // A lone group is the intercept, which explains nothing of a centred matrix.
        let groups = if self.groups.len() > 1 { &self.groups[..] } else { &[] };
        let total = |(index, order): (usize, &Vec<usize>)| {
            groups.iter().map(|members| of_group(members, order)).sum::<f64>()
                + by_direction[index * width..][..width].iter().sum::<f64>()
        };
        orders.iter().enumerate().map(total).collect()
    }
}

impl Design<'_> {
    /// Tests on those of `rows` for which everything is known; their `distances` must all be. `None` if the column
    /// adds nothing to the covariates, or leaves nothing to compare it with.
    pub fn test(&self, distances: ArrayView2<f64>, rows: &[usize], seed: u64) -> Option<Permanova> {
        let given: Vec<&Variable> = self.persons.into_iter().chain(self.covariates.iter().copied()).collect();
        let mut all = given.clone();
        all.insert(usize::from(self.persons.is_some()), self.tested);
        let rows: Vec<usize> =
            rows.iter().copied().filter(|&row| all.iter().all(|term| term.is_known(row))).collect();
        let (reduced, full) = (Model::new(&given, &rows), Model::new(&all, &rows));
        let freedom = full.rank().checked_sub(reduced.rank()).filter(|&freedom| freedom > 0)?;
        let spare = rows.len().checked_sub(full.rank()).filter(|&spare| spare > 0)?;

        let squares = Array2::from_shape_fn((rows.len(), rows.len()), |(a, b)| {
            if a == b { 0.0 } else { -0.5 * distances[[rows[a], rows[b]]].powi(2) }
        });
        let total = -squares.sum() / rows.len() as f64;
        let gower = reduced.take_out(squares);
        let left = gower.diag().sum();
        let sums = |orders: &[Vec<usize>]| -> Vec<(f64, f64)> {
            let [with, without] = [&full, &reduced].map(|model| model.explained(gower.view(), orders));
            with.into_iter().zip(without).map(|(with, without)| (with - without, left - with)).collect()
        };
        let ratio = |(explained, unexplained): (f64, f64)| {
            (explained / freedom as f64) / (unexplained / spare as f64)
        };
        let (explained, unexplained) = sums(&[(0..rows.len()).collect()])[0];
        let allowance = self.allowance(&rows, [&reduced, &full]);
        // The margin lets orders that only rename the groups count as ties.
        let to_beat = ratio((explained - allowance * total, unexplained)) - 1e-9;
        let blocks =
            self.persons.map_or(vec![(0..rows.len()).collect()], |persons| persons.groups_among(&rows));
        let as_large = |streams: Vec<usize>| {
            let orders: Vec<_> =
                streams.iter().map(|&stream| shuffled(&blocks, seed, stream as u64)).collect();
            sums(&orders).into_iter().filter(|&sums| ratio(sums) >= to_beat).count()
        };
        let as_large: usize = (0..PERMUTATIONS).into_par_iter().chunks(ORDERS_PER_TASK).map(as_large).sum();
        (total > 0.0).then(|| Permanova {
            speakers: rows.len(),
            freedom,
            share: explained / total,
            chance: left / total * freedom as f64 / (freedom + spare) as f64,
            allowance,
            pseudo_f: ratio((explained, unexplained)),
            p_value: (as_large + 1) as f64 / (PERMUTATIONS + 1) as f64,
        })
    }

    fn allowance(&self, rows: &[usize], models: [&Model; 2]) -> f64 {
        let Some(tokens) = self.tokens else { return 0.0 };
        let [before, after] = models
            .map(|model| model.residual(rows.iter().map(|&row| tokens[row].recip()).collect()).pow2().sum());
        let by_chance =
            after * (models[1].rank() - models[0].rank()) as f64 / (rows.len() - models[1].rank()) as f64;
        SHARE_PER_SCARCITY
            * ((before - after - BEYOND_CHANCE * by_chance - ROUNDING).max(0.0) / rows.len() as f64).sqrt()
    }
}

/// An order of all the rows that moves each only within its block.
fn shuffled(blocks: &[Vec<usize>], seed: u64, stream: u64) -> Vec<usize> {
    let (mut order, mut random) = (vec![0; blocks.iter().map(Vec::len).sum()], generator(seed, stream));
    for block in blocks {
        let mut moved = block.clone();
        moved.shuffle(&mut random);
        block.iter().zip(moved).for_each(|(&from, to)| order[from] = to);
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::normal_matrix;

    const ROWS: usize = 24;

    fn groups(of: impl Fn(usize) -> usize) -> Variable {
        let cells: Vec<String> = (0..ROWS).map(|row| format!("g{:02}", of(row))).collect();
        Variable::of(&cells.iter().map(String::as_str).collect::<Vec<_>>()).unwrap()
    }

    fn tested(design: Design, seed: u64, signal: impl Fn(usize) -> f64) -> Permanova {
        let noise = normal_matrix(ROWS, 1, &mut generator(seed, 9));
        let value = |row: usize| signal(row) + noise[[row, 0]];
        let distances = Array2::from_shape_fn((ROWS, ROWS), |(a, b)| (value(a) - value(b)).abs());
        design.test(distances.view(), &(0..ROWS).collect::<Vec<_>>(), seed).unwrap()
    }

    fn plain(tested: &Variable) -> Design<'_> {
        Design { tested, covariates: &[], persons: None, tokens: None }
    }

    #[test]
    fn on_a_line_it_is_the_analysis_of_variance() {
        let values =
            normal_matrix(ROWS, 1, &mut generator(1, 9)).into_shape_with_order((ROWS / 3, 3)).unwrap();
        let within = values.var_axis(Axis(0), 1.0).mean().unwrap();
        let between = values.mean_axis(Axis(0)).unwrap().var(1.0) * (ROWS / 3) as f64;
        assert!((tested(plain(&groups(|row| row % 3)), 1, |_| 0.0).pseudo_f - between / within).abs() < 1e-9);
    }

    #[test]
    fn a_covariate_takes_away_what_is_its_own() {
        let (age, old) =
            (Variable::Numbers((0..ROWS).map(|row| row as f64).collect()), groups(|row| row / 12));
        let covariates = [&age];
        let found = |design: Design| {
            (0..20).filter(|&seed| tested(design, seed, |row| row as f64).p_value < 0.05).count()
        };
        assert_eq!(found(plain(&old)), 20);
        assert!(found(Design { covariates: &covariates, ..plain(&old) }) <= 3);
    }

    #[test]
    fn pairing_finds_a_change_that_differences_between_people_hide() {
        let (style, persons) = (groups(|row| row % 2), groups(|row| row / 2));
        let signal = |row: usize| 20.0 * (row / 2) as f64 + 3.0 * (row % 2) as f64;
        assert!(tested(plain(&style), 2, signal).p_value > 0.5);
        assert!(tested(Design { persons: Some(&persons), ..plain(&style) }, 2, signal).p_value < 0.01);
    }

    #[test]
    fn only_a_column_that_goes_with_the_amount_of_speech_gets_an_allowance() {
        let tokens: Vec<f64> = (0..ROWS).map(|row| if row < 12 { 70.0 } else { 220.0 }).collect();
        let allowance =
            |column| tested(Design { tokens: Some(&tokens), ..plain(&column) }, 3, |_| 0.0).allowance;
        assert!(allowance(groups(|row| row / 12)) > 0.02);
        assert_eq!(allowance(groups(|row| row % 2)), 0.0);
    }
}
