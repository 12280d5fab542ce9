//! What is known of each value without running the program: an integer's linear form, and the
//! part of a root buffer that a memref names.

use std::rc::Rc;

use shardcheck_ir::buffer::{
    AffineExpr, AffineMap, AffineOperator, Index, IntegerOp, Kind, Op, Program, Type, Value, View,
    Window,
};

use super::linear::{Linear, Symbol, Terms, UNBOUNDED};
use super::region::Region;

/// A buffer that overlaps no other, or one direction of a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Root(u32);

impl Root {
    /// Stands for all of memory. A barrier writes it, and every other step reads it.
    pub const ANY: Root = Root(0);
}

/// Each dimension's stride and size, with `None` for what is not known.
type Axes = Vec<(Option<i64>, Option<i64>)>;

#[derive(Clone)]
pub(super) struct StridedView {
    pub root: Root,
    pub offset: Option<Linear>,
    pub axes: Axes,
}

impl StridedView {
    /// Somewhere in `root`.
    pub fn within(root: Root) -> Self {
        Self { root, offset: None, axes: Axes::new() }
    }

    /// The elements named, or `None` if there are none.
    pub fn region(&self) -> Option<Region> {
        if self.axes.iter().any(|axis| axis.1.is_some_and(|size| size <= 0)) {
            return None;
        }
        let axes = self.axes.iter().filter(|axis| axis.1 != Some(1));
        let axes = axes.map(|&(stride, size)| Some((stride?, size.unwrap_or(UNBOUNDED))));
        let known = self.offset.clone().zip(axes.collect::<Option<Vec<_>>>());
        Some(known.map_or_else(Region::whole, |(offset, axes)| Region::new(offset, axes)))
    }
}

#[derive(Clone)]
enum Fact {
    Nothing,
    Integer(Rc<Linear>),
    Buffer(Rc<StridedView>),
}

pub(super) struct Facts<'a> {
    program: &'a Program,
    facts: Vec<Fact>,
    /// For each root, how many regions enclose its allocation.
    depths: Vec<usize>,
    pub symbol_count: u32,
}

fn product(a: Option<i64>, b: Option<i64>) -> Option<i64> {
    a?.checked_mul(b?).filter(|product| product.unsigned_abs() <= UNBOUNDED as u64)
}

/// The axes of a row-major layout whose innermost stride is `stride`.
fn row_major(sizes: &[Option<i64>], mut stride: Option<i64>) -> Axes {
    let mut axes: Axes = sizes.iter().map(|&size| (None, size)).collect();
    for axis in axes.iter_mut().rev() {
        axis.0 = stride;
        stride = product(stride, axis.1);
    }
    axes
}

impl<'a> Facts<'a> {
    pub fn new(program: &'a Program) -> Self {
        let facts = vec![Fact::Nothing; program.value_count()];
        Self { program, facts, depths: vec![0], symbol_count: 0 }
    }

    pub fn new_root(&mut self, depth: usize) -> Root {
        self.depths.push(depth);
        Root(self.depths.len() as u32 - 1)
    }

    pub fn depth(&self, root: Root) -> usize {
        self.depths[root.0 as usize]
    }

    pub fn view_of(&self, value: Value) -> Rc<StridedView> {
        match &self.facts[value.index()] {
            Fact::Buffer(place) => place.clone(),
            _ => Rc::new(StridedView::within(Root::ANY)),
        }
    }

    pub fn set_view(&mut self, value: Value, place: StridedView) {
        self.facts[value.index()] = Fact::Buffer(Rc::new(place));
    }

    /// Makes `value` all of `root`.
    pub fn set_root(&mut self, value: Value, root: Root) {
        let memref = self.program.type_of(value).as_memref();
        let place = match memref.and_then(|memref| Some((memref.shape.as_ref()?, &memref.layout))) {
            Some((shape, Some(layout))) => {
                let axes = layout.strides.iter().copied().zip(shape.iter().copied()).collect();
                let offset =
                    layout.offset.map_or_else(|| self.new_symbol(UNBOUNDED).1, Linear::constant);
                StridedView { root, offset: Some(offset), axes }
            }
            Some((shape, None)) => StridedView {
                root,
                offset: Some(Linear::default()),
                axes: row_major(shape, Some(1)),
            },
            None => {
                StridedView { root, offset: Some(Linear::default()), axes: vec![(Some(1), None)] }
            }
        };
        self.set_view(value, place);
    }

    pub fn alias(&mut self, value: Value, original: Value) {
        self.facts[value.index()] = self.facts[original.index()].clone();
    }

    pub fn integer(&self, value: Value) -> Option<Linear> {
        match &self.facts[value.index()] {
            Fact::Integer(linear) => Some(Linear::clone(linear)),
            _ => None,
        }
    }

    pub fn index(&self, index: Index) -> Option<Linear> {
        match index {
            Index::Static(value) => Some(Linear::constant(value)),
            Index::Dynamic(value) => self.integer(value),
        }
    }

    fn constant(&self, index: Index) -> Option<i64> {
        product(self.index(index)?.as_constant(), Some(1))
    }

    fn new_symbol(&mut self, count: i64) -> (Symbol, Linear) {
        let symbol = Symbol { number: self.symbol_count, count };
        self.symbol_count += 1;
        (symbol, Linear { constant: 0, terms: Terms::from_slice(&[(symbol, 1)]) })
    }

    /// Records an integer's form; without one it gets a symbol of its own. Other types are let be.
    pub fn set_integer(&mut self, value: Value, linear: Option<Linear>) {
        let bits = match self.program.type_of(value) {
            Type::Index => 64,
            Type::Scalar(element) if element.is_integer() => element.bits(),
            _ => return,
        };
        // A form holds only if the value cannot have wrapped around.
        let fits = |linear: &Linear| {
            let range = Region::new(linear.clone(), []).over_all(0).lattice;
            let limit = 1i128 << (bits - 1);
            bits == 64 || (-limit <= range.start && range.start + range.span() < limit)
        };
        let linear = linear.filter(fits).unwrap_or_else(|| {
            let reach = UNBOUNDED.min(1 << (bits - 1).min(62));
            Linear { constant: -i128::from(reach), ..self.new_symbol(2 * reach).1 }
        });
        self.facts[value.index()] = Fact::Integer(Rc::new(linear));
    }

    /// Makes `counter` run from `lower` to `upper`, and gives the symbol of its iteration.
    pub fn set_counter(
        &mut self,
        counter: Value,
        [lower, upper, step]: [Option<Linear>; 3],
    ) -> Symbol {
        let step = step.and_then(|step| step.as_constant()).filter(|&step| step > 0);
        let length = upper.zip(lower.as_ref()).and_then(|(upper, lower)| upper.plus(-1, lower));
        let length = length.and_then(|length| length.as_constant());
        let count = length.zip(step).map(|(length, step)| (length.max(1) - 1) / step + 1);
        let (symbol, iteration) = self.new_symbol(count.unwrap_or(UNBOUNDED).min(UNBOUNDED));
        self.set_integer(
            counter,
            lower.zip(step).and_then(|(lower, step)| lower.plus(step, &iteration)),
        );
        symbol
    }

    /// The value of a map with one result.
    pub fn applied(&self, map: &AffineMap) -> Option<Linear> {
        match &map.results[..] {
            [result] => self.affine(result, map),
            _ => None,
        }
    }

    pub fn affine(&self, expression: &AffineExpr, map: &AffineMap) -> Option<Linear> {
        match expression {
            AffineExpr::Constant(value) => Some(Linear::constant(*value)),
            AffineExpr::Operand(position) => self.integer(map.operands[*position]),
            AffineExpr::Binary(operator, sides) => {
                combine(*operator, &self.affine(&sides.0, map)?, &self.affine(&sides.1, map)?)
            }
        }
    }

    /// The linear form of an op's one result, if it has one.
    pub fn evaluate(&self, op: &Op) -> Option<Linear> {
        match &op.kind {
            Kind::Constant { integer, .. } => integer.map(Linear::constant),
            Kind::Convert { signed: true, source, .. } => self.integer(*source),
            Kind::AffineMin(map) | Kind::AffineMax(map) => self.applied(map),
            Kind::Dim { buffer, dimension } => {
                let dimension = usize::try_from(self.integer(*dimension)?.as_constant()?).ok()?;
                let shape = self.program.type_of(*buffer).as_memref()?.shape.as_ref()?;
                shape.get(dimension)?.map(Linear::constant)
            }
            Kind::Integer { op, lhs, rhs } => {
                let lhs = self.integer(*lhs)?;
                let rhs = self.integer(*rhs)?;
                let natural = lhs.as_constant().is_some_and(|value| value >= 0);
                let operator = match op {
                    IntegerOp::Add => AffineOperator::Add,
                    IntegerOp::Sub => AffineOperator::Subtract,
                    IntegerOp::Mul => AffineOperator::Multiply,
                    IntegerOp::DivS | IntegerOp::DivU if natural => AffineOperator::FloorDiv,
                    IntegerOp::RemS | IntegerOp::RemU if natural => AffineOperator::Mod,
                    _ => return None,
                };
                combine(operator, &lhs, &rhs)
            }
            _ => None,
        }
    }

    /// The offset of the element of `place` at `indices`.
    pub fn address(
        place: &StridedView,
        indices: impl IntoIterator<Item = Option<Linear>>,
    ) -> Option<Linear> {
        let mut axes = place.axes.iter();
        indices.into_iter().try_fold(place.offset.clone()?, |offset, index| {
            match (index?, axes.next()?) {
                (index, _) if index == Linear::default() => Some(offset),
                (index, axis) => offset.plus(axis.0?, &index),
            }
        })
    }

    /// What a DMA, a put or a get addresses. Its strides count elements of the root.
    pub fn transfer(&self, window: &Window) -> StridedView {
        let place = self.view_of(window.buffer);
        let Window { offsets, sizes, strides, .. } = window;
        if sizes.is_empty() && offsets.is_empty() {
            return StridedView::clone(&place);
        } else if sizes.len() != strides.len() || offsets.len() > strides.len() {
            return StridedView::within(place.root);
        }
        let axes = strides.iter().zip(sizes).map(|(&a, &b)| (self.constant(a), self.constant(b)));
        let raw = StridedView { axes: axes.collect(), ..StridedView::clone(&place) };
        let missing = (offsets.len()..strides.len()).map(|_| Index::Static(0));
        let offsets = missing.chain(offsets.iter().copied()).map(|offset| self.index(offset));
        StridedView { offset: Self::address(&raw, offsets), ..raw }
    }

    /// What a view names; `result` is the value that it gives.
    pub fn view(&self, view: &View, result: Value) -> StridedView {
        let source = self.view_of(view.source());
        self.known_view(view, &source, result).unwrap_or(StridedView::within(source.root))
    }

    fn known_view(&self, view: &View, source: &StridedView, result: Value) -> Option<StridedView> {
        let memref = self.program.type_of(result).as_memref()?;
        let same = |axes| Some(StridedView { axes, ..source.clone() });
        match view {
            View::Cast(_) => match &memref.shape {
                Some(shape) if memref.layout.is_none() => same(row_major(shape, Some(1))),
                Some(shape) if shape.len() != source.axes.len() => None,
                _ => same(source.axes.clone()),
            },
            View::Reshape { .. } => match &memref.shape {
                Some(shape) if !shape.contains(&None) => same(row_major(shape, Some(1))),
                _ => None,
            },
            View::Collapse { groups, .. } => {
                let collapse = |group: &Vec<usize>| {
                    let axes = source.axes.get(*group.first()?..=*group.last()?)?;
                    // A dynamic size may be 1, and then its stride says nothing of the others.
                    let inner = axes.iter().rfind(|axis| axis.1 != Some(1)).unwrap_or(&axes[0]);
                    let stride = inner.0.filter(|_| inner.1.is_some() || axes.len() == 1);
                    Some((
                        stride,
                        axes.iter().try_fold(1, |size, axis| product(Some(size), axis.1)),
                    ))
                };
                same(groups.iter().map(collapse).collect::<Option<_>>()?)
            }
            View::Expand { groups, .. } => {
                let shape = memref.shape.as_ref()?;
                let mut axes = Axes::new();
                for (group, axis) in groups.iter().zip(&source.axes) {
                    axes.extend(row_major(shape.get(*group.first()?..=*group.last()?)?, axis.0));
                }
                axes.resize(shape.len(), (Some(1), Some(1)));
                same(axes)
            }
            View::Subview(Window { offsets, sizes, strides, .. }) => {
                let offset =
                    Self::address(source, offsets.iter().map(|&offset| self.index(offset)));
                let mut kept = memref.shape.as_ref()?.iter().peekable();
                let mut axes = Axes::new();
                let mut dropped = sizes.len().checked_sub(kept.len())?;
                for ((axis, &size), &step) in source.axes.iter().zip(sizes).zip(strides) {
                    // Which of several dimensions of size 1 goes makes no difference to addresses.
                    if dropped > 0 && size == Index::Static(1) && kept.peek() != Some(&&Some(1)) {
                        dropped -= 1;
                    } else {
                        kept.next();
                        axes.push((product(axis.0, self.constant(step)), self.constant(size)));
                    }
                }
                Some(StridedView { root: source.root, offset, axes })
            }
            View::Reinterpret(Window { offsets, sizes, strides, .. }) => {
                let axes =
                    strides.iter().zip(sizes).map(|(&a, &b)| (self.constant(a), self.constant(b)));
                Some(StridedView {
                    root: source.root,
                    offset: self.index(*offsets.first()?),
                    axes: axes.collect(),
                })
            }
            _ => None,
        }
    }
}

fn combine(operator: AffineOperator, lhs: &Linear, rhs: &Linear) -> Option<Linear> {
    let constants =
        || Some((lhs.as_constant()?, rhs.as_constant().filter(|&divisor| divisor > 0)?));
    match operator {
        AffineOperator::Add => lhs.plus(1, rhs),
        AffineOperator::Subtract => lhs.plus(-1, rhs),
        AffineOperator::Multiply => lhs.times(rhs),
        AffineOperator::FloorDiv => constants().map(|(a, b)| Linear::constant(a.div_euclid(b))),
        AffineOperator::Mod => constants().map(|(a, b)| Linear::constant(a.rem_euclid(b))),
        AffineOperator::CeilDiv => constants()
            .map(|(a, b)| Linear::constant(a.div_euclid(b) + i64::from(a.rem_euclid(b) != 0))),
    }
}
