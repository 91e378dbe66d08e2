//! One table under another.

use super::{Column, Distinct, Table, TextColumn};

impl Table {
    /// Joins parts that have the same columns of text and integers, matched by name. A column of
    /// numbers that a part lacks is empty there.
    pub fn stack(parts: Vec<Self>) -> Self {
        let total: usize = parts.iter().map(Self::rows).sum();
        let mut columns: Vec<(String, Column, Distinct)> = Vec::new();
        let mut rows = 0;
        for part in parts {
            let added = part.rows();
            for (name, column) in part.columns {
                let place = columns.iter().position(|(known, ..)| *known == name).unwrap_or_else(|| {
                    let empty = match column {
                        Column::Text(_) => {
                            Column::Text(TextColumn { values: Vec::new(), codes: Vec::with_capacity(total) })
                        }
                        Column::Integer(_) => Column::Integer(Vec::with_capacity(total)),
                        Column::Number(_) => Column::Number(vec![f64::NAN; total]),
                    };
                    columns.push((name, empty, Distinct::default()));
                    columns.len() - 1
                });
                match (&mut columns[place], column) {
                    ((_, Column::Number(all), _), Column::Number(values)) => {
                        all[rows..rows + added].copy_from_slice(&values)
                    }
                    ((_, Column::Integer(all), _), Column::Integer(values)) => all.extend(values),
                    ((_, Column::Text(all), known), Column::Text(text)) => {
                        let codes: Vec<u32> =
                            text.values.into_iter().map(|value| known.insert_full(value).0 as u32).collect();
                        all.codes.extend(text.codes.iter().map(|&code| codes[code as usize]));
                    }
                    ((name, ..), _) => panic!("column {name} changes its type"),
                }
            }
            rows += added;
        }
        columns.into_iter().fold(Self::new(), |table, (name, mut column, known)| {
            if let Column::Text(text) = &mut column {
                text.values.extend(known);
            }
            table.with(&name, column)
        })
    }
}
