//! Where each phone usually lies: a sum of effects of the phone, its neighbours, and the phone with each neighbour.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2, ArrayView2, Axis};

/// An effect needs this many tokens, and is shrunk as if it had as many more that showed none.
const LEAST_TOKENS: usize = 5;
const FITTING_ROUNDS: usize = 30;

/// The previous phone, the phone and the next one. A pause is empty.
pub type Triphone<'a> = [&'a str; 3];

/// The usual features of phones in context.
#[derive(Clone, Debug)]
pub struct Reference {
    /// In order, such as `|AA|` for a phone and `|AA|R` for it before another.
    pub terms: Vec<String>,
    /// A row for each term.
    pub effects: Array2<f32>,
}

fn terms_of([previous, phone, next]: Triphone) -> [String; 5] {
    let [previous, next] = [previous, next].map(|name| if name.is_empty() { "#" } else { name });
    [
        format!("|{phone}|"),
        format!("{previous}||"),
        format!("||{next}"),
        format!("{previous}|{phone}|"),
        format!("|{phone}|{next}"),
    ]
}

impl Reference {
    /// Ridge regression by backfitting. `features` has a row for each token.
    pub fn fit(tokens: &[Triphone], features: ArrayView2<f32>) -> Self {
        let mut members: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (row, &token) in tokens.iter().enumerate() {
            terms_of(token).into_iter().for_each(|term| members.entry(term).or_default().push(row));
        }
        members.retain(|_, rows| rows.len() >= LEAST_TOKENS);
        let mut order: Vec<(usize, &Vec<usize>)> = members.values().enumerate().collect();
        // Broad effects go first, which is where the ridge would leave what they can explain.
        order.sort_by_key(|(_, rows)| std::cmp::Reverse(rows.len()));
        let (mut effects, mut residuals) =
            (Array2::zeros((members.len(), features.ncols())), features.to_owned());
        for &(term, rows) in order.iter().cycle().take(FITTING_ROUNDS * order.len()) {
            let pull =
                residuals.select(Axis(0), rows).sum_axis(Axis(0)) - LEAST_TOKENS as f32 * &effects.row(term);
            let step = pull / (rows.len() + LEAST_TOKENS) as f32;
            effects.row_mut(term).scaled_add(1.0, &step);
            rows.iter().for_each(|&row| residuals.row_mut(row).scaled_add(-1.0, &step));
        }
        Self { terms: members.into_keys().collect(), effects }
    }

    /// Zero for a phone that it does not know.
    pub(super) fn expected(&self, token: Triphone) -> Array1<f32> {
        let places = terms_of(token).map(|term| self.terms.binary_search(&term).ok());
        let mut sum = Array1::zeros(self.effects.ncols());
        places
            .iter()
            .flatten()
            .filter(|_| places[0].is_some())
            .for_each(|&term| sum += &self.effects.row(term));
        sum
    }
}
