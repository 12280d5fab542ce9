//! Computes with claims. The source's ops give names and rules; the per-device program's ops go
//! through the same functions, and only look them up.

mod conditions;
mod constants;
mod conversion;
mod elementwise;
mod folding;
mod integers;
mod misses;
mod naming;
mod ramps;
mod slices;
mod totals;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use shardcheck_ir::ElementType;
use shardcheck_ir::ops::{BinaryOp, Comparison, UnaryOp};

use crate::affine::{Affine, Cut, Int, Ints};
use crate::claim::{Claim, Symbol};
use crate::rules::Rules;
use crate::stop::{Budget, Stop};
use crate::table::{Merging, Table, Window};
use crate::tensor::Tensor;
pub use misses::{Miss, Skeletons};
pub use slices::Sliced;

/// No tensor, nor any op's space of loops, may have more elements. Indices then cannot overflow.
const MAX_ELEMENTS: Int = 1 << 76;

/// What a rule or a miss costs, in terms compared. They are kept to the end, so this bounds memory.
const KEPT: usize = 64;
/// The skeleton of values that may be the same on all finite inputs, as products with zero are.
/// Outlines leave them out, and no refutation rests on one.
const FLAT: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Source,
    Devices,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Compare {
        comparison: Comparison,
        total_order: bool,
    },
    Select,
    Convert,
    /// Any other, by a text that says all that it depends on.
    Opaque(Rc<str>),
}

/// A function symbol.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operator {
    pub function: Function,
    pub operand: ElementType,
    pub results: Vec<ElementType>,
}

/// An array that the source takes or computes.
#[derive(Debug)]
pub struct Value {
    /// The step that made it.
    pub step: u32,
    /// With the devices first.
    pub shape: Ints,
    /// Of an integer type.
    pub range: (Int, Int),
    /// The first value that is computed in the same way, if indices are ignored.
    pub skeleton: u32,
    /// Whether it is infinite or NaN on all inputs.
    pub is_special: bool,
    /// Whether it is another value times zero.
    pub is_times_zero: bool,
    /// Whether it is a total that the source rounds before it folds it further.
    pub is_rounded_total: bool,
    /// Those that define its elements.
    pub rules: Vec<u32>,
}

pub struct Algebra {
    pub side: Side,
    /// Whether every element gets a claim of its own. That needs no luck, but only fits small programs.
    pub pointwise: bool,
    /// Whether a per-device step that matches nothing becomes a value too, whose numbers can then
    /// be computed. Nothing is proved in this way.
    pub names_misses: bool,
    pub budget: Budget,
    /// The op being followed, by its number in the walk.
    pub step: u32,
    pub values: Vec<Value>,
    pub rules: Rules,
    pub skeletons: Skeletons,
    pub misses: Vec<Miss>,
    pub operators: Vec<Operator>,
    operator_numbers: FxHashMap<Operator, u32>,
    /// The results of functions of whole slices, by the value that stands for the call.
    projections: FxHashMap<(u32, usize), u32>,
    /// The constants that are not real, by the bits of their parts.
    complex_numbers: FxHashMap<[u64; 2], u32>,
    /// The values in each total that the source rounds before it folds it further.
    rounded_totals: FxHashSet<Vec<u32>>,
    /// The tensor being tabulated, and the value that its new rules share.
    shape: Ints,
    shared: Option<u32>,
    /// Terms compared, and not yet paid for.
    searched: usize,
}

impl Algebra {
    pub fn new(pointwise: bool, budget: Budget) -> Self {
        Self {
            side: Side::Source,
            pointwise,
            names_misses: false,
            budget,
            step: 0,
            values: Vec::new(),
            rules: Rules::default(),
            skeletons: Skeletons::default(),
            misses: Vec::new(),
            operators: Vec::new(),
            operator_numbers: FxHashMap::default(),
            projections: FxHashMap::default(),
            complex_numbers: FxHashMap::default(),
            rounded_totals: FxHashSet::default(),
            shape: Ints::new(),
            shared: None,
            searched: 0,
        }
    }

    pub fn operator(
        &mut self,
        function: Function,
        operand: ElementType,
        results: &[ElementType],
    ) -> u32 {
        let operator = Operator { function, operand, results: results.into() };
        *self.operator_numbers.entry(operator).or_insert_with_key(|operator| {
            self.operators.push(operator.clone());
            self.operators.len() as u32 - 1
        })
    }

    /// An array about which nothing is known yet.
    pub fn new_value(&mut self, shape: &[Int], element: ElementType) -> u32 {
        let number = self.values.len() as u32;
        let range = element.integer_range().unwrap_or((0, 0));
        let shape = shape.into();
        self.values.push(Value {
            step: self.step,
            shape,
            range,
            skeleton: number,
            is_special: false,
            is_times_zero: false,
            is_rounded_total: false,
            rules: Vec::new(),
        });
        number
    }

    pub fn is_argument(&self, symbol: Symbol) -> bool {
        let is_free = |value: &Value| value.step == u32::MAX && value.rules.is_empty();
        matches!(symbol, Symbol::Value(number) if is_free(&self.values[number as usize]))
    }

    pub fn ranges(&self) -> impl Fn(Symbol) -> (Int, Int) {
        |symbol| match symbol {
            Symbol::Value(number) => self.values[number as usize].range,
            _ => unreachable!("only values are clamped or tested"),
        }
    }

    /// A table whose digits are `radices` or finer.
    fn build(
        &mut self,
        shape: &[Int],
        radices: &[Int],
        mut claim_of: impl FnMut(&mut Self, &Window) -> Result<Claim, Cut>,
    ) -> Result<Table, Stop> {
        if shape.iter().fold(1, |size: Int, &length| size.saturating_mul(length.max(1)))
            > MAX_ELEMENTS
        {
            return Err(Stop::Budget);
        }
        self.shape = shape.into();
        self.shared = None;
        let budget = self.budget.clone();
        let mut table = Table::build(radices, &budget, |window| {
            let claim = claim_of(self, window)?;
            // An empty budget ends the table at its next box.
            _ = budget.spend(std::mem::take(&mut self.searched) / 16);
            let moves = |&variable: &usize| claim.forms().any(|form| form.step(variable) != 0);
            match self.pointwise.then(|| (0..window.counts.len()).find(moves)).flatten() {
                Some(variable) => Err(Cut::at(variable, 1)),
                None => Ok(claim),
            }
        })?;
        table.merge_cells(self.merging());
        Ok(table)
    }

    fn merging(&self) -> Merging {
        if self.pointwise { Merging::Equal } else { Merging::Aligned }
    }

    fn finish(shape: &[Int], mut table: Table) -> Tensor {
        table.merge_digits();
        Tensor { shape: shape.into(), table: Rc::new(table) }
    }

    /// The tensor of which `claim_of` gives each box.
    pub fn tabulate(
        &mut self,
        shape: &[Int],
        claim_of: impl FnMut(&mut Self, &Window) -> Result<Claim, Cut>,
    ) -> Result<Tensor, Stop> {
        Ok(Self::finish(shape, self.build(shape, shape, claim_of)?))
    }

    /// The same, for a tensor that is likely to have the digits of another.
    pub fn tabulate_like(
        &mut self,
        model: &Tensor,
        claim_of: impl FnMut(&mut Self, &Window) -> Result<Claim, Cut>,
    ) -> Result<Tensor, Stop> {
        Ok(Self::finish(&model.shape, self.build(&model.shape, &model.table.radices, claim_of)?))
    }

    pub fn fill(&mut self, shape: &[Int], claim: &Claim) -> Result<Tensor, Stop> {
        self.tabulate(shape, |_, _| Ok(claim.clone()))
    }

    /// Each element comes from where `origin` sends its coordinates.
    pub fn rearrange(
        &mut self,
        operand: &Tensor,
        shape: &[Int],
        origin: impl Fn(Vec<Affine>) -> Vec<Affine>,
    ) -> Result<Tensor, Stop> {
        self.tabulate(shape, |_, window| {
            operand.read(&origin(window.coordinates(shape)?), window.counts)
        })
    }

    /// The tensor that has `value(position)` at each position. Its digits are found from the numbers.
    pub fn integers(
        &mut self,
        shape: &[Int],
        radices: &[Int],
        value: impl Fn(usize) -> Int,
    ) -> Result<Tensor, Stop> {
        let ramps = !self.pointwise;
        let mut table = self.build(shape, radices, |_, window| {
            constants::fit(window, ramps, &value).map(Claim::affine)
        })?;
        if ramps {
            table.merge_cells(Merging::Ramps);
        }
        Ok(Self::finish(shape, table))
    }
}
