//! Custom calls whose meaning is not known.
//!
//! Each is taken for some fixed function of its operands, or of each batch slice of them, and runs
//! as a function made up for it. That one is smooth in its floats, so that rounding before the call
//! stays rounding after it, and it depends on every element and its place.

use std::cell::Cell;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use shardcheck_ir::ops::{CustomCall, Routine, UnaryOp};
use shardcheck_ir::{BatchSlices, Dims, ElementType, Module, Op, OpKind, Value};

use super::Site;
use crate::number::{Domain, Element, Mode};
use crate::offsets::{along, other_dims, strides};
use crate::random::{fraction, mix};
use crate::taint;
use crate::tensor::Tensor;

/// How many values an integer result takes. They are small, since most are indices or counts.
const INTEGERS: u64 = 8;

pub(crate) struct StandIn<'m> {
    pub(crate) site: Site<'m>,
    pub(crate) call: &'m CustomCall,
    /// The same for calls of one function with one configuration.
    pub(crate) key: u64,
    pub(crate) slices: BatchSlices,
    /// Whether the other program has no such call, so that nothing can match its results.
    pub(crate) is_replaced: Cell<bool>,
}

/// One program's unknown calls, in the order of its text.
#[derive(Default)]
pub(crate) struct StandIns<'m> {
    pub(crate) all: Vec<StandIn<'m>>,
    by_op: FxHashMap<*const Op, usize>,
}

fn tensors<'m>(site: Site<'m>) -> impl Iterator<Item = &'m [usize]> {
    site.op.operands.iter().chain(&site.op.results).map(move |&it| site.function.ty(it).shape())
}

impl<'m> StandIns<'m> {
    pub(crate) fn add(&mut self, module: &Module, site: Site<'m>) {
        let OpKind::CustomCall(call) = &site.op.kind else { return };
        let mut callees = Vec::new();
        for &callee in &call.called_computations {
            module.function(callee).body.walk(&mut |op| callees.push(format!("{:?}", op.kind)));
        }
        // XLA writes a configuration that is JSON anew, in an order and a spacing of its own.
        let json = serde_json::from_slice::<serde_json::Value>(&call.backend_config);
        let config =
            json.map_or_else(|_| call.backend_config.clone(), |it| it.to_string().into_bytes());
        let key = FxBuildHasher.hash_one((&call.call_target_name, config, &call.options, callees));
        let slices = BatchSlices::of(site.function, site.op);
        self.by_op.insert(site.op, self.all.len());
        self.all.push(StandIn { site, call, key, slices, is_replaced: Cell::new(false) });
    }

    pub(crate) fn of(&self, op: &Op) -> Option<&StandIn<'m>> {
        self.by_op.get(&std::ptr::from_ref(op)).map(|&at| &self.all[at])
    }

    /// What one call of a function says about its batches holds for all. A compiler drops the rules.
    pub(crate) fn learn_batches(&mut self, others: &[(u64, Site, BatchSlices)]) {
        for own in &mut self.all {
            for (key, site, slices) in others {
                let ranks = |site| tensors(site).map(<[usize]>::len);
                if *key == own.key
                    && slices.count() > own.slices.count()
                    && ranks(*site).eq(ranks(own.site))
                    && slices.fit(own.site.function, own.site.op)
                {
                    own.slices = slices.clone();
                }
            }
        }
    }

    /// One entry for each different call, to learn from.
    pub(crate) fn batches(&self) -> Vec<(u64, Site<'m>, BatchSlices)> {
        let mut known = Vec::<(u64, Site, BatchSlices)>::new();
        for own in self.all.iter().filter(|own| own.slices.count() > 0) {
            if !known.iter().any(|(key, _, slices)| (*key, slices) == (own.key, &own.slices)) {
                known.push((own.key, own.site, own.slices.clone()));
            }
        }
        known
    }
}

/// One tensor, as the function sees it.
struct View {
    /// How far one step along each batch dimension goes; 0 where all slices share the tensor.
    steps: Vec<usize>,
    /// A slice's elements, in the order of memory.
    offsets: Vec<u32>,
}

impl StandIn<'_> {
    fn view(&self, tensor: usize, value: Value) -> View {
        let operands = self.site.op.operands.len();
        let ty = self.site.function.ty(value);
        let batch = &self.slices.dims[tensor];
        let mut order =
            other_dims(ty.shape().len(), &[&Dims::from_iter(batch.iter().flatten().copied())]);
        let layout = match tensor.checked_sub(operands) {
            Some(result) => self.call.result_layouts.get(result),
            None => self.call.operand_layouts.get(tensor),
        };
        if let Some(layout) = layout {
            order.sort_by_key(|dim| std::cmp::Reverse(layout.iter().position(|own| own == dim)));
        }
        let steps = batch.iter().map(|dim| dim.map_or(0, |dim| strides(ty.shape())[dim])).collect();
        View { steps, offsets: ty.as_tensor().map_or(Vec::new(), |ty| along(&ty.shape, &order)) }
    }

    pub(super) fn run(&self, mode: Mode, operands: &[&Tensor]) -> Vec<Tensor> {
        let Site { function, op } = self.site;
        let domain = |value: Value| {
            mode.domain(function.ty(value).as_tensor().map_or(ElementType::Bool, |ty| ty.element))
        };
        let views: Vec<_> = op
            .operands
            .iter()
            .chain(&op.results)
            .enumerate()
            .map(|(at, &it)| self.view(at, it))
            .collect();
        let (inputs, outputs) = views.split_at(operands.len());
        let lengths = self.slices.lengths(function, op);
        let empty = |&value: &Value| {
            vec![Element::default(); function.ty(value).as_tensor().map_or(0, |ty| ty.elements())]
        };
        let mut results: Vec<_> = op.results.iter().map(empty).collect();
        let open = if self.is_replaced.get() { mode.open(taint::REPLACED) } else { 0 };
        let has_status = matches!(self.site.routine(), Some(Routine::Batched { .. }));
        for slice in 0..lengths.iter().product() {
            let index = crate::offsets::unravel(slice, &lengths);
            let places = |view: &View| {
                let base: usize = view.steps.iter().zip(&index).map(|(step, at)| step * at).sum();
                view.offsets.clone().into_iter().map(move |offset| base + offset as usize)
            };
            let mut digest = Digest {
                real: mode.domain(ElementType::F64),
                hash: self.key,
                sum: Element::default().marked(open),
            };
            for (which, (view, tensor)) in inputs.iter().zip(operands).enumerate() {
                let scale = 1.0 / (view.offsets.len() as f64).sqrt();
                let domain = domain(op.operands[which]);
                for (at, place) in places(view).enumerate() {
                    digest.add(
                        &domain,
                        tensor.get(place),
                        mix(mix(self.key, which as u64), at as u64),
                        scale,
                    );
                }
            }
            for (which, (view, result)) in outputs.iter().zip(&mut results).enumerate() {
                let domain = domain(op.results[which]);
                let is_status = has_status && view.offsets.len() == 1;
                for (at, place) in places(view).enumerate() {
                    result[place] = digest.element(
                        &domain,
                        mix(mix(!self.key, which as u64), at as u64),
                        is_status,
                    );
                }
            }
        }
        let typed = results.iter().zip(&op.results);
        typed
            .map(|(elements, &value)| Tensor::from_elements(domain(value).is_complex(), elements))
            .collect()
    }
}

/// All that a slice's results depend on.
struct Digest {
    real: Domain,
    /// Of the integers, and of the floats that are not finite.
    hash: u64,
    /// The other floats, each with a weight of its own.
    sum: Element,
}

impl Digest {
    fn add(&mut self, domain: &Domain, element: Element, place: u64, scale: f64) {
        self.sum = self.sum.marked(element.taint);
        for (part, word) in [element.re, element.im]
            .into_iter()
            .enumerate()
            .take(1 + usize::from(domain.is_complex()))
        {
            let place = mix(place, part as u64);
            if domain.is_integer() {
                self.hash = mix(mix(self.hash, place), word);
                continue;
            }
            let class = domain.reals.class(word);
            if !class.is_finite() {
                self.hash =
                    mix(mix(self.hash, place), if class.is_nan() { 0 } else { class.to_bits() });
            } else {
                let weight = self.real.real(
                    scale * (0.25 + fraction(place)) * if place & 1 == 0 { 1.0 } else { -1.0 },
                );
                self.sum = self.real.add(self.sum, self.real.multiply(weight, Element::new(word)));
            }
        }
    }

    /// A status is mostly 0, since programs turn any other into NaN.
    fn element(&self, domain: &Domain, place: u64, is_status: bool) -> Element {
        let real = &self.real;
        let wave = |place: u64| {
            let scaled = real.multiply(self.sum, real.real(0.5 + fraction(place)));
            real.unary(
                UnaryOp::Sine,
                real.add(scaled, real.real(6.0 * fraction(mix(self.hash, place)))),
            )
        };
        let first = wave(place);
        if !domain.is_integer() {
            let part = |wave: Element| {
                if real.reals.is_field() {
                    wave.re
                } else {
                    domain.reals.approximation(real.reals.class(wave.re))
                }
            };
            let im = if domain.is_complex() { part(wave(!place)) } else { 0 };
            return Element::pair((part(first), im)).marked(first.taint);
        }
        let level = if real.reals.is_field() {
            first.re
        } else {
            ((1.0 + real.reals.class(first.re)) * 4.0 * INTEGERS as f64) as u64
        };
        let level = level % INTEGERS;
        domain
            .integer(if is_status { (level == 1).into() } else { level.into() })
            .marked(first.taint)
    }
}
