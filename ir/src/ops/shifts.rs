//! The `_SPMDInternalOp` calls, with which Enzyme asks XLA's partitioner for one halo exchange in
//! place of several.

use crate::types::TensorType;

/// Each result is the first operand, moved along one dimension and cut to the result's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shifts {
    pub dimension: usize,
    first: i64,
    step: i64,
    /// Whether the operand repeats past its ends. If not, a second operand fills what lies there.
    pub wraps: bool,
}

/// The numbers of `name=1` or `name=[1, 2]` among others, parted by commas.
fn numbers(config: &str, name: &str) -> Option<Vec<i64>> {
    let values = config.match_indices(name).filter_map(|(at, _)| {
        let is_whole = config[..at].trim_end().chars().next_back().is_none_or(|it| it == ',');
        config[at + name.len()..].strip_prefix('=').filter(|_| is_whole)
    });
    let [value] = Vec::from_iter(values)[..] else { return None };
    let list = match value.strip_prefix('[') {
        Some(list) => list.split_once(']')?.0,
        None => value.split(',').next()?,
    };
    list.split(',').map(|it| it.trim().parse::<u32>().ok().map(i64::from)).collect()
}

impl Shifts {
    pub const PREFIX: &str = "_SPMDInternalOp_";

    /// The operand's index that is at a result's index 0.
    pub fn start(self, result: usize) -> i64 {
        self.first + self.step * result as i64
    }

    /// `None` unless the types are those that the `kind` of call gives under this `config`.
    pub(super) fn of(
        kind: &str,
        config: &str,
        operands: &[&TensorType],
        results: &[&TensorType],
    ) -> Option<Self> {
        let number = |name| numbers(config, name).filter(|it| it.len() == 1).map(|it| it[0]);
        let (&operand, rest) = operands.split_first()?;
        let dimension = usize::try_from(number("dimension")?).ok()?;
        let whole = i64::try_from(*operand.shape.get(dimension)?).ok().filter(|&it| it > 0)?;
        let sides = || number("left_amount").zip(number("right_amount"));
        let (first, step, count, length) = match kind {
            "RotateRight" => (-number("amount")?, 0, 1, whole),
            "MultiRotate" => sides().map(|(left, right)| (left, -1, left + right + 1, whole))?,
            "Wrap" => {
                let (left, right) = sides().filter(|&(left, right)| left.max(right) <= whole)?;
                (-left, 0, 1, whole.checked_add(left + right)?)
            }
            "MultiPad" => {
                let amount = number("amt")?;
                (-amount, 1, amount + 1, whole.checked_add(amount)?)
            }
            "MultiSlice" => {
                let lists =
                    ["start_indices", "limit_indices", "strides"].map(|it| numbers(config, it));
                let [Some(starts), Some(limits), Some(strides)] = lists else { return None };
                let amount = number("amount")?;
                let is_plain = |dim: usize| {
                    let kept = (starts[dim], limits[dim]) == (0, operand.shape[dim] as i64);
                    strides[dim] == 1
                        && if dim == dimension { limits[dim] + amount <= whole } else { kept }
                };
                let fits = [&starts, &limits, &strides].iter().all(|it| it.len() == operand.rank())
                    && (0..operand.rank()).all(is_plain);
                fits.then(|| {
                    (starts[dimension], 1, amount + 1, limits[dimension] - starts[dimension])
                })?
            }
            _ => return None,
        };
        let mut result = operand.clone();
        result.shape[dimension] = length.try_into().ok()?;
        let fill = TensorType::new(&[], operand.element);
        let wraps = kind != "MultiPad";
        let fits = results.len() as i64 == count
            && results.iter().all(|&it| *it == result)
            && if wraps { rest.is_empty() } else { rest == [&fill] };
        fits.then_some(Self { dimension, first, step, wraps })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ElementType;

    #[test]
    fn a_call_whose_types_do_not_fit_its_configuration_has_no_meaning() {
        let [whole, part] = [[2, 6], [2, 4]].map(|it| TensorType::new(&it, ElementType::F32));
        let config = "dimension=1,amount=1,start_indices=[0,1],limit_indices=[2,5],strides=[1,1]";
        let of = |old, new| {
            Shifts::of("MultiSlice", &config.replace(old, new), &[&whole], &[&part, &part])
        };
        assert_eq!(of("", "").map(|it| it.start(1)), Some(2));
        for (old, new) in [
            ("amount=1", "amount=2"),
            ("amount=1", "left_amount=1"),
            ("amount=1", "amount=1,amount=0"),
            ("amount=1", "amount=99999999999999999999"),
            ("dimension=1", "dimension=2"),
            ("[0,1],limit_indices=[2,5]", "[0,2],limit_indices=[2,6]"),
            ("[0,1]", "[1,1]"),
            ("[0,1]", "[0]"),
            ("[1,1]", "[1,2]"),
            ("[1,1]", "[1,1"),
        ] {
            assert_eq!(of(old, new), None, "{new}");
        }
    }
}
