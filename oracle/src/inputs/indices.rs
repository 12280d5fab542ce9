//! Draws indices inside, on and beyond their bounds, keeping the promises made about them.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::roles::Indexing;
use crate::offsets::{along, other_dims, strides};
use crate::random::Random;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Inside,
    Edges,
    Below,
    Beyond,
    Anywhere,
}

/// The start of a window in a dimension.
pub(super) fn start(random: &mut Random, reach: Reach, (size, window): (usize, usize)) -> i64 {
    let (size, last) = (size as i64, (size as i64 - window as i64).max(0));
    match reach {
        Reach::Inside => random.between(0, last),
        Reach::Edges => {
            random.pick(&[0, last, 0, last, last / 2, last / 2 + 1, 1, last - 1]).clamp(0, last)
        }
        Reach::Below => {
            let far = random.between(-size - 2, -1);
            random.pick(&[-1, far])
        }
        Reach::Beyond => {
            let far = random.between(last + 1, 2 * size + 1);
            random.pick(&[last + 1, size, far]).max(last + 1)
        }
        Reach::Anywhere => {
            let reach = random.pick(&[Reach::Inside, Reach::Edges, Reach::Below, Reach::Beyond]);
            start(random, reach, (size as usize, window))
        }
    }
}

type Vector = SmallVec<[i64; 2]>;

/// The index vectors of one batch.
fn batch(
    random: &mut Random,
    reach: Reach,
    indexing: &Indexing,
    components: usize,
    count: usize,
) -> Vec<Vector> {
    /// After this many collisions in a row there is likely no room left.
    const ATTEMPTS: usize = 24;
    let draw = |random: &mut Random| -> Vector {
        // Were all of them out of bounds, a scatter would do nothing.
        let reach = if count > 1 && random.below(2) == 0 { Reach::Inside } else { reach };
        let component = |component: usize| {
            let matches = components == indexing.extents.len();
            let extent =
                if matches { indexing.extents[component] } else { random.pick(&indexing.extents) };
            let start = start(random, reach, extent);
            // Windows on one grid overlap only where they coincide.
            if indexing.unique && count > 1 {
                start - start.rem_euclid(extent.1.max(1) as i64)
            } else {
                start
            }
        };
        (0..components).map(component).collect()
    };
    let outside = indexing.extents.iter().map(|&(size, _)| 2 * size as i64 + 2).max().unwrap_or(0);
    let mut taken = FxHashSet::default();
    let mut vectors = Vec::with_capacity(count);
    for number in 0..count as i64 {
        let fresh = (0..ATTEMPTS)
            .map(|_| draw(random))
            .find(|vector| !indexing.unique || taken.insert(vector.clone()));
        vectors.push(fresh.unwrap_or_else(|| Vector::from_elem(outside + number, components)));
    }
    random.shuffle(&mut vectors);
    vectors
}

/// `length` integers for an argument that is used as `indexing` says.
pub(super) fn tensor(
    random: &mut Random,
    reach: Reach,
    indexing: &Indexing,
    length: usize,
    range: (i128, i128),
) -> Vec<i64> {
    let shape = &indexing.shape;
    let (batches, within, components, stride) = if shape.iter().product::<usize>() == length {
        let others =
            other_dims(shape.len(), &[&indexing.batching_dims, &[indexing.index_vector_dim]]);
        let stride = strides(shape).get(indexing.index_vector_dim).copied().unwrap_or(0);
        (
            along(shape, &indexing.batching_dims),
            along(shape, &others),
            indexing.extents.len(),
            stride,
        )
    } else {
        (vec![0], (0..length as u32).collect(), 1, 0)
    };
    let mut values = vec![0; length];
    for first in batches {
        let mut vectors = batch(random, reach, indexing, components, within.len());
        if indexing.sorted {
            let fit = |index: &mut i64| *index = i128::from(*index).clamp(range.0, range.1) as i64;
            vectors.iter_mut().flatten().for_each(fit);
            vectors.sort_unstable();
        }
        for (offset, vector) in within.iter().zip(vectors) {
            vector
                .iter()
                .enumerate()
                .for_each(|(at, &index)| values[(first + offset) as usize + at * stride] = index);
        }
    }
    values
}
