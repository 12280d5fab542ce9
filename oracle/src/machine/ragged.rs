//! `ragged_all_to_all`: each device writes runs of its rows into the others' outputs.

use crate::distributed::Distributed;
use crate::number::{Element, Mode};
use crate::ops::Site;
use crate::taint;
use crate::tensor::Tensor;

/// What the member at `place` of a group holds afterwards.
pub(super) fn receive(
    site: Site,
    mode: Mode,
    operands: &[Distributed],
    members: &[usize],
    place: usize,
) -> Tensor {
    let [input, output] = [0, 1].map(|which| &site.operand(which).shape);
    let row: usize = output[1..].iter().product();
    let each = site.operand(2).elements() / members.len();
    let mut result: Vec<Element> = operands[1].on(members[place]).elements().collect();
    let mut written = vec![false; output[0]];
    let mut marks = 0;
    let mut is_open = false;
    for (sender, slice) in
        (0..members.len()).flat_map(|sender| (0..each).map(move |it| (sender, it)))
    {
        let mut entry = |list: usize, owner: usize, other: usize| {
            let entry = operands[list].on(members[owner]).get(other * each + slice);
            marks |= entry.taint;
            usize::try_from(mode.domain(site.operand(list).element).index(entry.re))
                .unwrap_or(usize::MAX)
        };
        let [from, count, to] = [2, 3, 4].map(|list| entry(list, sender, place));
        let fits = |start: usize, rows: usize| count == 0 || start.saturating_add(count) <= rows;
        if count != entry(5, place, sender) || !fits(from, input[0]) || !fits(to, output[0]) {
            is_open = true;
            continue;
        }
        let sent = operands[0].on(members[sender]);
        for at in 0..count {
            is_open |= std::mem::replace(&mut written[to + at], true);
            (0..row).for_each(|it| result[(to + at) * row + it] = sent.get((from + at) * row + it));
        }
    }
    let open = if is_open { mode.open(taint::RAGGED_SLICES) } else { 0 };
    Tensor::from_elements(site.result(0).element.is_complex(), &result).marked(marks | open)
}
