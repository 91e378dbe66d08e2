//! The graph on a set of points, and its Laplacian L = D − W.
//!
//! Jansen and Niyogi print L = W − D, which is negative semidefinite.

use ndarray::{Array2, ArrayView2, Axis};

use super::neighbours::{across_groups, distance_between};
use super::{IntrinsicError, Neighbours};

/// An undirected graph. Each listed edge weighs one, so an edge listed twice weighs two.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    nodes: usize,
    edges: Vec<[u32; 2]>,
}

impl Graph {
    /// Joins two points when either is among the other's `neighbours` nearest.
    pub fn nearest(points: ArrayView2<f32>, neighbours: usize) -> Result<Self, IntrinsicError> {
        let indices = Neighbours::within(points, neighbours)?.indices;
        let ends = indices.indexed_iter().map(|((point, _), &other)| (point as u32, other));
        let mut edges: Vec<_> = ends.map(|(a, b)| [a.min(b), a.max(b)]).collect();
        edges.sort_unstable();
        edges.dedup();
        Ok(Self { nodes: points.nrows(), edges })
    }

    pub(super) fn new(nodes: usize, edges: Vec<[u32; 2]>) -> Self {
        Self { nodes, edges }
    }

    /// The graph of `edges` on just the points that they touch, and those points' former numbers.
    pub(super) fn of_edges(mut edges: Vec<[u32; 2]>) -> (Self, Vec<u32>) {
        let mut touched = edges.as_flattened().to_vec();
        touched.sort_unstable();
        touched.dedup();
        let mut numbers = vec![0; touched.last().map_or(0, |&last| last as usize + 1)];
        touched.iter().zip(0..).for_each(|(&point, number)| numbers[point as usize] = number);
        edges.as_flattened_mut().iter_mut().for_each(|end| *end = numbers[*end as usize]);
        (Self { nodes: touched.len(), edges }, touched)
    }

    pub fn nodes(&self) -> usize {
        self.nodes
    }

    pub fn edges(&self) -> &[[u32; 2]] {
        &self.edges
    }

    pub fn degrees(&self) -> Vec<f64> {
        let mut degrees = vec![0.0; self.nodes];
        self.edges.as_flattened().iter().for_each(|&end| degrees[end as usize] += 1.0);
        degrees
    }

    /// L as a dense matrix, for small graphs.
    pub fn laplacian(&self) -> Array2<f64> {
        let mut laplacian = Array2::from_diag(&ndarray::arr1(&self.degrees()));
        for &[a, b] in &self.edges {
            laplacian[[a as usize, b as usize]] -= 1.0;
            laplacian[[b as usize, a as usize]] -= 1.0;
        }
        laplacian
    }

    /// For each node, the lowest node that it is connected to.
    fn components(&self) -> Vec<u32> {
        fn root(parents: &mut [u32], mut node: u32) -> u32 {
            while parents[node as usize] != node {
                parents[node as usize] = parents[parents[node as usize] as usize];
                node = parents[node as usize];
            }
            node
        }
        let mut parents: Vec<u32> = (0..self.nodes as u32).collect();
        for &[a, b] in &self.edges {
            let (a, b) = (root(&mut parents, a), root(&mut parents, b));
            parents[a.max(b) as usize] = a.min(b);
        }
        (0..self.nodes as u32).map(|node| root(&mut parents, node)).collect()
    }

    /// Joins the components by edges between their closest points, and returns how many there were.
    pub(super) fn connect(&mut self, points: ArrayView2<f32>) -> usize {
        let mut at_first = None;
        loop {
            let components = self.components();
            let mut order: Vec<usize> = (0..self.nodes).collect();
            order.sort_by_key(|&node| components[node]);
            let mut members: Vec<_> = order.chunk_by(|&a, &b| components[a] == components[b]).collect();
            let count = *at_first.get_or_insert(members.len());
            // Every component but the largest reaches out, so each round at least halves their number.
            members.sort_by_key(|members| members.len());
            members.pop();
            if members.is_empty() {
                return count;
            }
            let grouped = |nodes: &[usize]| -> (Array2<f32>, Vec<u32>) {
                (points.select(Axis(0), nodes), nodes.iter().map(|&node| components[node]).collect())
            };
            let (queries, all) = (grouped(&members.concat()), grouped(&order));
            let mut found =
                across_groups((queries.0.view(), &queries.1), (all.0.view(), &all.1), 1).into_iter();
            let mut bridges = Vec::new();
            for members in members {
                let pairs = members.iter().zip(&mut found).map(|(&node, nearest)| (node, order[nearest[0]]));
                let spans = pairs.map(|(a, b)| (distance_between(points.row(a), points.row(b)), a, b));
                let shortest = spans.min_by(|a, b| a.0.total_cmp(&b.0));
                bridges.extend(shortest.map(|(_, a, b)| [a.min(b) as u32, a.max(b) as u32]));
            }
            bridges.sort_unstable();
            bridges.dedup();
            self.edges.extend(bridges);
        }
    }
}
