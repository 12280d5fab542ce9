//! Puts one flaw into a per-device program, to see whether a judge notices.
//!
//! The program stays valid and keeps its signature. It need not become wrong: the edit may touch
//! only padding, or a value that no result depends on.

mod attributes;
mod collectives;
mod constants;
mod editor;
mod precision;
mod rare;
mod substitutes;

use std::fmt;
use std::mem::take;

use arbitrary::Unstructured;
use shardcheck_ir::{Function, FunctionId, Op, PerDevice, Values, verify};

use crate::dice::{Dice, bytes, mix};
use editor::Editor;

/// Writes what stands in for an op, and gives its results. `None` if the op does not fit.
type Edit = fn(&mut Editor, &Op) -> Option<Values>;

const FLAWS: &[(&str, Edit)] = &[
    ("lost collective", collectives::lose),
    ("doubled collective", collectives::double),
    ("needless all-reduce", collectives::add),
    ("group reordered", collectives::reorder_group),
    ("groups mixed", collectives::mix_groups),
    ("groups resized", collectives::resize_groups),
    ("collective dimension", collectives::change_dimension),
    ("pairs changed", collectives::change_pairs),
    ("lost message", collectives::lose_message),
    ("device number", collectives::change_device),
    ("integer constant", constants::nudge_integer),
    ("integer operand", constants::nudge_operand),
    ("float constant", constants::nudge_float),
    ("lost float constant", constants::lose_float),
    ("initial value", constants::change_initial_value),
    ("loop bound", constants::change_loop_bound),
    ("strictness", substitutes::change_strictness),
    ("direction", substitutes::change_direction),
    ("operands swapped", substitutes::swap_operands),
    ("branches swapped", substitutes::swap_branches),
    ("lost op", substitutes::lose_op),
    ("lost mask", substitutes::lose_mask),
    ("lost clamp", substitutes::lose_clamp),
    ("sibling op", substitutes::sibling),
    ("reducer", substitutes::change_reducer),
    ("slice shifted", attributes::shift_slice),
    ("padding shifted", attributes::shift_padding),
    ("window shifted", attributes::shift_window),
    ("other dimension", attributes::change_dimension),
    ("flag flipped", attributes::flip_flag),
    ("sorted promised", attributes::promise_sorted),
    ("unique promised", attributes::promise_unique),
    ("unstable sort", attributes::lose_stability),
    ("float sent narrower", precision::narrow_float),
    ("integer sent narrower", precision::narrow_integer),
    ("integer sent as float", precision::integer_as_float),
    ("op computed narrower", precision::narrow_op),
    ("sum computed narrower", precision::narrow_sum),
    ("dot less precise", precision::lower_dot),
    ("lost element", rare::lose_element),
    ("saturation", rare::saturate),
    ("lost NaN", rare::lose_nan),
    ("wrong at one value", rare::miss_one_value),
];

/// A kind of edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Flaw(usize);

/// A partition with one op replaced.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Spoiled {
    /// Without `pieces`, since those may no longer hold.
    pub partition: PerDevice,
    pub flaw: Flaw,
    /// Where the edit is. Its old values keep their numbers.
    pub function: FunctionId,
    pub removed: Op,
    pub added: Vec<Op>,
}

/// A key to shuffle by. The dice's bytes would run out on a large program.
fn rank(seed: u64, keys: &[usize]) -> u64 {
    keys.iter().fold(mix(!seed), |rank, &key| mix(rank ^ key as u64))
}

impl Flaw {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..FLAWS.len()).map(Self)
    }

    pub fn name(self) -> &'static str {
        FLAWS[self.0].0
    }

    /// Edits one of the ops that fit, at any depth. `None` if none does.
    pub fn plant(self, partition: &PerDevice, seed: u64) -> Option<Spoiled> {
        let mut sites = Vec::new();
        for (index, function) in partition.module.functions.iter().enumerate() {
            function.body.walk(&mut |op| sites.extend(op.results.first().map(|_| (index, op))));
        }
        sites
            .sort_by_cached_key(|(index, op)| rank(seed, &[self.0, *index, op.results[0].index()]));
        let bytes = bytes(seed, self.0 as u64);
        let mut functions = partition.module.functions.clone();
        sites.into_iter().find_map(|(index, op)| {
            let function = &mut functions[index];
            let old_values = function.values.len();
            let mut bytes = Unstructured::new(&bytes);
            let mut editor = Editor::new(Dice(&mut bytes), partition, function, op);
            let results = FLAWS[self.0].1(&mut editor, op);
            let added = editor.finish();
            let spoiled = results.and_then(|results| {
                let mut module = partition.module.clone();
                module.functions[index] = replaced(function.clone(), op, &added, &results);
                verify(&module).ok()?;
                Some(Spoiled {
                    partition: PerDevice::new(module, partition.layouts.clone()),
                    flaw: self,
                    function: FunctionId(index as u32),
                    removed: op.clone(),
                    added,
                })
            });
            function.values.truncate(old_values);
            spoiled
        })
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

fn replaced(mut function: Function, old: &Op, added: &[Op], results: &Values) -> Function {
    let mut added = added.to_vec();
    function.body.walk_regions_mut(&mut |region| {
        if let Some(at) = region.ops.iter().position(|op| op.results == old.results) {
            region.ops.splice(at..=at, take(&mut added));
        }
    });
    function.body.walk_uses_mut(&mut |value| {
        if let Some(index) = old.results.iter().position(|result| result == value) {
            *value = results[index];
        }
    });
    function
}

/// Plants any flaw that fits. `None` if none does, as in a program without ops.
pub fn spoil(partition: &PerDevice, seed: u64) -> Option<Spoiled> {
    let mut flaws = Vec::from_iter(Flaw::all());
    flaws.sort_by_key(|flaw| rank(seed, &[flaw.0]));
    flaws.into_iter().find_map(|flaw| flaw.plant(partition, seed))
}
