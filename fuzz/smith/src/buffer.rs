//! Synchronous buffer programs: chains of views, DMA, loops, branches and channels.
//!
//! Every access is in bounds and every channel is emptied as it is filled, so the only fault that
//! such a program can come to have is a missing edge.

use std::fmt::{self, Display};

use arbitrary::Unstructured;
use proptest::prelude::{Strategy, any, prop};
use shardcheck_ir::buffer::{Program, parse};

use crate::dice::{BYTES, Dice};

/// Of every root buffer.
const ELEMENTS: usize = 24;
const TRIPS: usize = 3;
const SHAPES: [&[usize]; 7] = [&[24], &[4, 6], &[6, 4], &[2, 12], &[3, 8], &[2, 3, 4], &[2, 2, 6]];

#[derive(Clone)]
struct Buffer {
    name: String,
    shape: Vec<usize>,
    /// `None` while it is a whole buffer in row-major order.
    strides: Option<Vec<usize>>,
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn row_major(shape: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|dim| shape[dim + 1..].iter().product()).collect()
}

/// Its type.
impl Display for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes: String = self.shape.iter().map(|size| format!("{size}x")).collect();
        let layout = self
            .strides
            .as_ref()
            .map(|strides| format!(", strided<[{}], offset: ?>", list(strides)));
        write!(f, "memref<{sizes}f32{}>", layout.unwrap_or_default())
    }
}

struct Writer<'a, 'b> {
    dice: Dice<'a, 'b>,
    lines: Vec<String>,
    roots: Vec<Buffer>,
    /// The induction variables in sight.
    counters: Vec<String>,
    statements_left: usize,
}

impl Writer<'_, '_> {
    /// Writes an op with one result, and gives that result's name.
    fn define(&mut self, op: String) -> String {
        let name = format!("%v{}", self.lines.len());
        self.lines.push(format!("{name} = {op}"));
        name
    }

    /// An offset no greater than `room`, which a loop may move.
    fn offset(&mut self, room: usize) -> String {
        match self
            .dice
            .any(self.counters.clone())
            .filter(|_| room + 1 >= TRIPS && self.dice.chance(60))
        {
            Some(counter) => {
                let first = self.dice.range(0..=room + 1 - TRIPS);
                self.define(format!("affine.apply affine_map<(d0) -> (d0 + {first})>({counter})"))
            }
            None => format!("%c{}", self.dice.range(0..=room)),
        }
    }

    /// An offset, a size and a step within `length`.
    fn range(&mut self, length: usize) -> (String, usize, usize) {
        let step = self.dice.sometimes(35, 2..=3, 1);
        let size = self.dice.range(1..=length.div_ceil(step).min(4));
        (self.offset(length - 1 - (size - 1) * step), size, step)
    }

    /// A root under another shape, through a few views.
    fn reshaped(&mut self) -> Buffer {
        let mut buffer = self.dice.pick(&self.roots);
        for _ in 0..self.dice.range(0..=3) {
            let mut next = Buffer { shape: self.dice.pick(&SHAPES).into(), ..buffer.clone() };
            let from = &buffer.name;
            let group = |rank| list(0..rank);
            next.name = match (buffer.shape.len(), next.shape.len()) {
                (1, rank @ 2..) => {
                    self.define(format!("memref.expand_shape {from} [[{}]] output_shape [{}] : {buffer} into {next}", group(rank), list(&next.shape)))
                }
                (rank @ 2.., 1) => self.define(format!("memref.collapse_shape {from} [[{}]] : {buffer} into {next}", group(rank))),
                (_, rank) => self.define(format!("memref.reshape {from}(%shape{rank}) : ({buffer}, memref<{rank}xindex>) -> {next}")),
            };
            buffer = next;
        }
        buffer
    }

    /// The same, and then perhaps a part of it, or a part of a part.
    fn view(&mut self) -> Buffer {
        let mut buffer = self.reshaped();
        for _ in 0..self.dice.pick(&[1, 1, 0, 2]) {
            let ranges: Vec<_> = buffer.shape.iter().map(|&length| self.range(length)).collect();
            let outer = buffer.strides.clone().unwrap_or_else(|| row_major(&buffer.shape));
            let strides =
                Some(outer.iter().zip(&ranges).map(|(stride, range)| stride * range.2).collect());
            let mut next = Buffer {
                name: String::new(),
                shape: ranges.iter().map(|range| range.1).collect(),
                strides,
            };
            let offsets = list(ranges.iter().map(|range| &range.0));
            let steps = list(ranges.iter().map(|range| range.2));
            next.name = self.define(format!(
                "memref.subview {}[{offsets}] [{}] [{steps}] : {buffer} to {next}",
                buffer.name,
                list(&next.shape)
            ));
            buffer = next;
        }
        buffer
    }

    /// `count` elements of a flat view, as a DMA or a channel names them, and that view's type.
    fn stretch(&mut self, count: usize) -> (String, Buffer) {
        let mut buffer = self.reshaped();
        if buffer.shape.len() > 1 {
            let flat = Buffer { shape: vec![ELEMENTS], ..buffer.clone() };
            let name = self.define(format!(
                "memref.collapse_shape {} [[{}]] : {buffer} into {flat}",
                buffer.name,
                list(0..buffer.shape.len())
            ));
            buffer = Buffer { name, ..flat };
        }
        let step = self.dice.range(1..=3);
        // AIR counts the offset in steps.
        let offset = self.offset((ELEMENTS - 1) / step - (count - 1));
        (format!("{}[{offset}] [%c{count}] [%c{step}]", buffer.name), buffer)
    }

    fn block(&mut self, header: String) {
        self.lines.push(header + " {");
        let outer = self.roots.len();
        let count = self.dice.range(1..=6);
        (0..count).for_each(|_| self.statement());
        let freed =
            self.roots.drain(outer..).map(|root| format!("memref.dealloc {} : {root}", root.name));
        self.lines.extend(freed.chain(["}".into()]));
    }

    fn statement(&mut self) {
        let Some(left) = self.statements_left.checked_sub(1) else { return };
        self.statements_left = left;
        let count = self.dice.range(1..=6);
        let line = match self.dice.range(0..=9) {
            0 | 1 => {
                let target = self.view();
                format!("linalg.fill ins(%zero : f32) outs({} : {target})", target.name)
            }
            2 | 3 => {
                let [source, target] = [self.view(), self.view()];
                let [from, to] = [&source, &target].map(|view| {
                    format!(
                        "{}[{}] : {view}",
                        view.name,
                        list(view.shape.iter().map(|size| format!("%c{}", size - 1)))
                    )
                });
                format!("memref.store {}, {to}", self.define(format!("memref.load {from}")))
            }
            4 | 5 => {
                let [(to, target), (from, source)] = [self.stretch(count), self.stretch(count)];
                format!("air.dma_memcpy_nd ({to}, {from}) : ({target}, {source})")
            }
            6 => {
                let channel = self.dice.range(0..=1);
                let (from, source) = self.stretch(count);
                self.lines
                    .push(format!("air.channel.put @channel{channel}[] ({from}) : ({source})"));
                let (to, target) = self.stretch(count);
                format!("air.channel.get @channel{channel}[] ({to}) : ({target})")
            }
            7 => {
                let mut root = Buffer {
                    name: String::new(),
                    shape: self.dice.pick(&SHAPES).into(),
                    strides: None,
                };
                root.name = self.define(format!("memref.alloc() : {root}"));
                return self.roots.push(root);
            }
            8 if !self.counters.is_empty() => {
                let counter = self.dice.pick(&self.counters);
                let holds = self.define(format!("arith.cmpi ne, {counter}, %c1 : index"));
                self.block(format!("scf.if {holds}"));
                return self.block("else".into());
            }
            _ if self.counters.len() >= 3 => return,
            _ => {
                let counter = format!("%i{}", self.lines.len());
                self.counters.push(counter.clone());
                self.block(format!("scf.for {counter} = %c0 to %c{TRIPS} step %c1"));
                return self.counters.truncate(self.counters.len() - 1);
            }
        };
        self.lines.push(line);
    }
}

pub fn buffer_program(bytes: &mut Unstructured) -> Program {
    let root = |name: &str| Buffer { name: name.into(), shape: vec![ELEMENTS], strides: None };
    let mut writer = Writer {
        dice: Dice(bytes),
        lines: Vec::new(),
        roots: vec![root("%a"), root("%b")],
        counters: Vec::new(),
        statements_left: 20,
    };
    let constants =
        (0..ELEMENTS).map(|value| format!("%c{value} = arith.constant {value} : index"));
    let shapes = list((1..=3).map(|rank| format!("%shape{rank}: memref<{rank}xindex>")));
    writer.block(format!("func.func @main(%a: memref<{ELEMENTS}xf32>, %b: memref<{ELEMENTS}xf32>, {shapes}, %zero: f32)"));
    writer.lines.insert(writer.lines.len() - 1, "return".into());
    writer.lines.splice(1..1, constants);
    let channels = "air.channel @channel0 [1]\nair.channel @channel1 [1]\n";
    parse(&(channels.to_owned() + &writer.lines.join("\n")))
        .expect("the generator writes valid programs")
}

/// The same generator as a `proptest` strategy.
pub fn buffer_programs() -> impl Strategy<Value = Program> {
    prop::collection::vec(any::<u8>(), 0..BYTES / 4)
        .prop_map(|bytes| buffer_program(&mut Unstructured::new(&bytes)))
}
