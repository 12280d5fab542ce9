//! Ops whose result is in the program's text.

use shardcheck_ir::Literal;

use super::{Kernel, Site, simple};
use crate::number::Element;
use crate::offsets::strides;
use crate::taint;
use crate::tensor::Tensor;

pub(super) fn constant(value: &Literal) -> Kernel<'_> {
    simple(move |context, _| {
        let domain = context.domain(value.ty());
        let tensor = Tensor::from_literal(value, &domain);
        let replaced = context.replaced_constants;
        if replaced.is_empty() || domain.is_integer() {
            return tensor;
        }
        let replace = |word: u64| {
            replaced.binary_search_by_key(&word, |pair| pair.0).map_or(word, |at| replaced[at].1)
        };
        Tensor::from_fn(domain.is_complex(), tensor.len(), |index| {
            Element::pair((replace(tensor.get(index).re), replace(tensor.get(index).im)))
        })
    })
}

pub(super) fn iota(site: Site, iota_dimension: usize) -> Kernel {
    let output = site.result(0);
    let stride = strides(&output.shape)[iota_dimension];
    let size = output.shape[iota_dimension];
    simple(move |context, _| {
        let domain = context.domain(output);
        Tensor::from_fn(domain.is_complex(), output.elements(), |index| {
            domain.integer((index / stride % size) as i128)
        })
    })
}

pub(super) fn dimension_size(site: Site, dimension: usize) -> Kernel {
    simple(move |_, _| Tensor::from_words([site.operand(0).shape[dimension] as u64].into()))
}

/// The source's run leaves it open, and the devices' treats it as padding.
pub(super) fn uninitialised(site: Site) -> Kernel {
    simple(move |context, _| {
        let domain = context.domain(site.result(0));
        let mark = if context.mode.watches(taint::UNINITIALISED) {
            taint::UNINITIALISED
        } else {
            taint::POISON
        };
        let value = if domain.is_integer() { domain.integer(0x55) } else { domain.real(f64::NAN) };
        Tensor::splat(domain.is_complex(), site.result(0).elements(), value.marked(mark))
    })
}
