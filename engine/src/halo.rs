//! Which elements of its neighbours a shard needs along one dimension, and how they get there.

use std::ops::Range;

use shardcheck_ir::ops::WindowDim;
use shardcheck_ir::{Op, OpKind, Value};

use crate::rules::{is_pointwise, splits_kernel};

/// Each shard needs `length` consecutive elements of a tensor, from its own start.
#[derive(Clone, Debug)]
pub(crate) struct Footprint {
    /// By shard, as indices into the whole dimension; they may lie outside it.
    pub starts: Vec<i64>,
    pub length: usize,
    /// Only these elements reach a result that is not padding.
    pub useful: Range<i64>,
    /// How many elements each shard holds.
    pub held: usize,
    pub spread: Option<Dilation>,
}

/// With holes between the elements, each shard's window is `length` places from its own phase.
#[derive(Clone, Debug)]
pub(crate) struct Dilation {
    pub dilation: usize,
    /// By shard, counted from the first needed element; never positive.
    pub phases: Vec<i64>,
    pub length: usize,
}

/// Elements that one shard takes from another, or from itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub from: usize,
    pub to: usize,
    /// Where they start in what `from` holds.
    pub source: i64,
    /// Where they start in what `to` needs.
    pub target: i64,
    pub length: usize,
}

fn div_ceil(a: i64, b: i64) -> i64 {
    (a + b - 1).div_euclid(b)
}

impl Footprint {
    fn plain(size: usize, starts: impl Iterator<Item = i64>, length: usize) -> Self {
        let starts: Vec<_> = starts.collect();
        Self {
            held: size.div_ceil(starts.len()),
            starts,
            length,
            useful: 0..size as i64,
            spread: None,
        }
    }

    /// For `outputs` places of a window, of which each shard computes its share, or all of
    /// them for its share of the window.
    fn of_window(
        size: usize,
        window: &WindowDim,
        outputs: usize,
        shards: usize,
        shares_window: bool,
    ) -> Self {
        let reach = |outputs: usize, taps: usize| {
            (outputs - 1) * window.stride + (taps - 1) * window.window_dilation + 1
        };
        let (step, length) = match shares_window {
            true => (
                window.size / shards * window.window_dilation,
                reach(outputs, window.size / shards),
            ),
            false => (
                outputs.div_ceil(shards) * window.stride,
                reach(outputs.div_ceil(shards), window.size),
            ),
        };
        let dilation = window.base_dilation as i64;
        let places = (0..shards).map(|shard| (shard * step) as i64 - window.padding_low);
        let mut need = Self::plain(
            size,
            places.clone().map(|place| div_ceil(place, dilation)),
            length.div_ceil(window.base_dilation),
        );
        need.useful.end = need
            .useful
            .end
            .min(div_ceil(reach(outputs, window.size) as i64 - window.padding_low, dilation));
        let phases =
            places.zip(&need.starts).map(|(place, start)| place - start * dilation).collect();
        need.spread =
            (dilation > 1).then_some(Dilation { dilation: window.base_dilation, phases, length });
        need
    }

    pub(crate) fn transfers(&self) -> Vec<Transfer> {
        let held = self.held as i64;
        let mut transfers = Vec::new();
        for (to, &start) in self.starts.iter().enumerate() {
            let mut at = start.max(self.useful.start);
            let end = (start + self.length as i64).min(self.useful.end);
            while at < end {
                let length = (end - at).min(held - at % held);
                transfers.push(Transfer {
                    from: (at / held) as usize,
                    to,
                    source: at % held,
                    target: at - start,
                    length: length as usize,
                });
                at += length;
            }
        }
        transfers
    }

    /// Whether all shards need the same elements, counted from their own first.
    pub(crate) fn is_uniform(&self) -> bool {
        self.starts.windows(2).all(|pair| pair[1] - pair[0] == self.held as i64)
    }

    /// The transfers between shards, in sets that one permute can make: in each, a shard sends
    /// at most once and receives at most once.
    pub(crate) fn rounds(&self) -> Vec<Vec<Transfer>> {
        let mut remote: Vec<_> =
            self.transfers().into_iter().filter(|transfer| transfer.from != transfer.to).collect();
        remote.sort_by_key(|transfer| std::cmp::Reverse(transfer.length));
        let mut rounds: Vec<(Vec<Transfer>, Vec<[bool; 2]>)> = Vec::new();
        for transfer in remote {
            let is_free =
                |(_, busy): &(_, Vec<[bool; 2]>)| !busy[transfer.from][0] && !busy[transfer.to][1];
            let index = rounds.iter().position(is_free).unwrap_or(rounds.len());
            rounds.resize(
                rounds.len().max(index + 1),
                (Vec::new(), vec![[false; 2]; self.starts.len()]),
            );
            let (round, busy) = &mut rounds[index];
            (busy[transfer.from][0], busy[transfer.to][1]) = (true, true);
            round.push(transfer);
        }
        rounds.into_iter().map(|(round, _)| round).collect()
    }

    /// What a shard receives, as a multiple of what it holds.
    pub(crate) fn traffic(&self) -> f64 {
        self.rounds().iter().map(|round| round[0].length).sum::<usize>() as f64 / self.held as f64
    }
}

/// The dimensions of a reshape's operand and result that start at the same element and have
/// sizes with nothing in common, if `dim` is the operand's.
pub(crate) fn realigned_dim(from: &[usize], to: &[usize], dim: usize) -> Option<usize> {
    let major = |shape: &[usize], dim| shape[..dim].iter().product::<usize>();
    (0..to.len()).find(|&out| {
        major(to, out) == major(from, dim)
            && to[out] > 1
            && from[dim] > 1
            && crate::axes::gcd(from[dim], to[out]) == 1
    })
}

/// What the shards need of `op`'s operand number `operand`, when its dimension `dim` is split in
/// `shards`. `None` if each has just what it needs. `shape` gives the whole shapes.
///
/// A reshape's need counts elements of the flattened dimensions from `dim` on, as if none were split.
pub(crate) fn need<'a>(
    op: &Op,
    shape: impl Fn(Value) -> &'a [usize],
    operand: usize,
    dim: usize,
    shards: usize,
) -> Option<Footprint> {
    let from = shape(op.operands[operand]);
    let result = shape(op.results[0]);
    let size = from[dim];
    let window = |window: &WindowDim| {
        (!is_pointwise(window) || size != result[dim])
            .then(|| Footprint::of_window(size, window, result[dim], shards, false))
    };
    let each =
        |step: usize, first: i64| (0..shards).map(move |shard| first + (shard * step) as i64);
    match &op.kind {
        OpKind::Slice(slice) => window(&WindowDim {
            stride: slice.strides[dim],
            padding_low: -(slice.start_indices[dim] as i64),
            ..WindowDim::of_size(1)
        }),
        OpKind::Pad(pad) => {
            let padding_low = pad.edge_padding_low[dim];
            let padding_high = pad.edge_padding_high[dim];
            window(&WindowDim {
                padding_low,
                padding_high,
                base_dilation: pad.interior_padding[dim] + 1,
                ..WindowDim::of_size(1)
            })
        }
        OpKind::ReduceWindow { window: windows } => window(&windows[dim]),
        OpKind::Reverse { dimensions } if dimensions.contains(&dim) => {
            let held = size.div_ceil(shards);
            Some(Footprint::plain(size, each(held, held as i64).map(|end| size as i64 - end), held))
        }
        OpKind::Concatenate { dimension } if *dimension == dim => {
            let before: usize =
                op.operands[..operand].iter().map(|&earlier| shape(earlier)[dim]).sum();
            let share = result[dim].div_ceil(shards);
            Some(Footprint::plain(size, each(share, -(before as i64)), share))
        }
        OpKind::Convolution(conv) if operand == 0 => {
            let index = conv.input_spatial_dimensions.iter().position(|&spatial| spatial == dim)?;
            let window = &conv.window[index];
            let outputs = result[conv.output_spatial_dimensions[index]];
            Some(Footprint::of_window(
                size,
                window,
                outputs,
                shards,
                splits_kernel(window, outputs),
            ))
        }
        OpKind::SelectAndScatter { window } if !is_pointwise(&window[dim]) => {
            // A shard computes every window that reaches into it.
            let held = result[dim].div_ceil(shards);
            let width = window[dim].size as i64;
            let stride = window[dim].stride as i64;
            let first = each(held, 0).map(|start| div_ceil(start - width + 1, stride));
            let counts = each(held, held as i64)
                .zip(first.clone())
                .map(|(end, first)| div_ceil(end, stride) - first);
            let count = counts.max()?.max(1);
            Some(match operand {
                0 => Footprint::plain(
                    size,
                    first.map(|window| window * stride),
                    ((count - 1) * stride + width) as usize,
                ),
                _ => Footprint::plain(size, first, count as usize),
            })
        }
        OpKind::Reshape => {
            let out = realigned_dim(from, result, dim)?;
            let rows = |shape: &[usize], dim: usize| {
                shape[dim].div_ceil(shards) * shape[dim + 1..].iter().product::<usize>()
            };
            let share = rows(result, out);
            Some(Footprint {
                held: rows(from, dim),
                ..Footprint::plain(from[dim..].iter().product(), each(share, 0), share)
            })
        }
        _ => None,
    }
}
