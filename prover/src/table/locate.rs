//! Finds the box that holds a point.

use super::Cell;
use crate::affine::Int;

/// So many boxes are searched one by one.
pub const LEAF: usize = 8;

#[derive(Debug)]
pub enum Tree {
    Leaf(Vec<u32>),
    /// A box that crosses the threshold is on both sides.
    Fork {
        variable: usize,
        threshold: Int,
        sides: Box<[Tree; 2]>,
    },
}

impl Tree {
    pub fn of(cells: &[Cell]) -> Self {
        Self::grow(cells, (0..cells.len() as u32).collect())
    }

    fn grow(cells: &[Cell], members: Vec<u32>) -> Self {
        if members.len() <= LEAF {
            return Self::Leaf(members);
        }
        let cell = |member: &u32| &cells[*member as usize];
        let fork = |variable: usize| {
            let mut starts: Vec<_> = members.iter().map(|it| cell(it).starts[variable]).collect();
            starts.sort_unstable();
            let threshold = *starts[starts.len() / 2..].iter().find(|&&start| start > starts[0])?;
            let below = starts.partition_point(|&start| start < threshold);
            let above = members.iter().filter(|it| cell(it).end(variable) > threshold).count();
            // A fork that copies many boxes could grow the tree beyond all bounds.
            let is_worthwhile = above < members.len() && (below + above) * 4 <= members.len() * 5;
            is_worthwhile.then_some((below.max(above), variable, threshold))
        };
        let Some((_, variable, threshold)) = (0..cells[0].starts.len()).filter_map(fork).min()
        else {
            return Self::Leaf(members);
        };
        let below = members.iter().copied().filter(|it| cell(it).starts[variable] < threshold);
        let above = members.iter().copied().filter(|it| cell(it).end(variable) > threshold);
        let sides = [Self::grow(cells, below.collect()), Self::grow(cells, above.collect())];
        Self::Fork { variable, threshold, sides: Box::new(sides) }
    }

    /// Some boxes, among them the one that holds `point`.
    pub fn near(&self, point: &[Int]) -> &[u32] {
        match self {
            Self::Leaf(members) => members,
            Self::Fork { variable, threshold, sides } => {
                sides[usize::from(point[*variable] >= *threshold)].near(point)
            }
        }
    }
}
