//! The engine's dependency graphs, judged by the oracle's race checker.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shardcheck_engine::deps::{self, EdgeKind};
use shardcheck_ir::buffer::{Program, parse};
use shardcheck_oracle::races::{self, Outcome};

/// Goes through text, so that what `deps` prints is what is judged.
fn verdict(program: &Program) -> Outcome {
    races::check(&parse(&program.to_string()).unwrap(), races::DEFAULT_BUDGET).verdict
}

/// Each edge's lines, kind and whether it is carried, leaving out those of control.
fn edges(text: &str) -> Vec<(u32, u32, EdgeKind, bool)> {
    let program = parse(text).unwrap();
    let graph = deps::build(&program);
    assert_eq!(verdict(&graph.asynchronous()), Outcome::Agree);
    let data = graph.edges.iter().filter(|edge| edge.kind != EdgeKind::Control);
    data.map(|e| (graph.nodes[e.from].line, graph.nodes[e.to].line, e.kind, e.carried)).collect()
}

const RESHAPED: &str =
    "func.func @f(%shape: memref<2xindex>, %x: memref<4x4xf32>, %y: memref<4x4xf32>) {
  %flat = memref.alloc() : memref<16xf32>
  %square = memref.reshape %flat(%shape) : (memref<16xf32>, memref<2xindex>) -> memref<4x4xf32>
  linalg.matmul ins(%x, %square : memref<4x4xf32>, memref<4x4xf32>) outs(%y : memref<4x4xf32>)
  memref.dealloc %flat : memref<16xf32>
}";

#[test]
fn a_use_through_a_reshape_lies_between_allocation_and_deallocation() {
    let expected = [(2, 4, EdgeKind::Allocation, false), (4, 5, EdgeKind::Deallocation, false)];
    assert_eq!(edges(RESHAPED), expected);
}

#[test]
fn a_graph_that_takes_views_for_buffers_races() {
    let program = parse(RESHAPED).unwrap();
    assert_eq!(verdict(&deps::build_ignoring_views(&program).asynchronous()), Outcome::Race);
}

#[test]
fn the_critical_path_is_the_costliest_and_is_drawn() {
    let program = parse(RESHAPED).unwrap();
    let graph = deps::build(&program);
    assert_eq!(graph.critical_path, [0, 1, 2]);
    assert!(graph.dot().to_string().contains("n0 -> n1 [label=\"allocation\", color=red"));
}

#[test]
fn only_what_crosses_iterations_is_carried() {
    let program = |read| {
        format!(
            "!m = memref<9xf32> func.func @f(%a: !m, %b: !m) {{ affine.for %i = 0 to 8 {{
               %x = affine.load %a[{read}] : !m
               affine.store %x, %a[%i + 1] : !m
               affine.store %x, %b[%i] : !m
             }} }}"
        )
    };
    let carried =
        |read| edges(&program(read)).into_iter().filter(|edge| edge.3).collect::<Vec<_>>();
    assert_eq!(carried("%i + 1"), []);
    assert_eq!(carried("%i"), [(3, 2, EdgeKind::ReadAfterWrite, true)]);
}

#[test]
fn channels_keep_their_order_and_unknown_offsets_are_ordered() {
    let found = edges(
        "!m = memref<8xf32> func.func @f(%a: !m, %b: !m, %n: index) { %c1 = arith.constant 1 : index
           air.channel.put @c[] (%a[] [] []) : (!m)
           air.channel.put @c[%c1] (%a[] [] []) : (!m)
           air.channel.put @c[] (%a[] [] []) : (!m)
           air.channel.get @d[] (%b[%n] [1] [1]) : (!m)
           air.channel.get @e[] (%b[7] [1] [1]) : (!m)
         }",
    );
    assert_eq!(found, [(2, 4, EdgeKind::Channel, false), (5, 6, EdgeKind::WriteAfterWrite, false)]);
}

#[test]
fn tiles_that_take_turns_through_a_channel_still_do() {
    let found = edges(
        "!m = memref<8xf32> func.func @f(%a: !m, %b: !m) { %c2 = arith.constant 2 : index
           air.herd tile (%x) in (%w = %c2) args(%shared = %a, %flag = %b) : !m, !m {
             %mine = memref.alloca() : !m
             affine.if affine_set<(d0) : (d0 == 0)>(%x) {
               linalg.fill outs(%shared : !m)
               air.channel.put @c[] (%flag[] [] []) : (!m)
             } else {
               air.channel.get @c[] (%mine[] [] []) : (!m)
               linalg.fill outs(%shared : !m)
         } } }",
    );
    assert_eq!(found.iter().map(|edge| (edge.0, edge.1)).collect::<Vec<_>>(), [(5, 6), (8, 9)]);
}

/// A window of one of two 96-element buffers, seen as a matrix, perhaps shifted by `%i`.
#[derive(Clone, Debug)]
struct Slice {
    root: usize,
    columns: usize,
    /// For rows and for columns: the offset, the size and the step.
    axes: [[usize; 3]; 2],
    shifted: bool,
}

#[derive(Clone, Debug)]
enum Statement {
    Compute(Slice, Slice),
    /// Loads from the one and stores to the other.
    Move(Slice, Slice),
    Loop(Vec<Statement>),
    Branch(Vec<Statement>, Vec<Statement>),
    Segment(Vec<Statement>),
}

fn slice() -> impl Strategy<Value = Slice> {
    let axis = || [0..2usize, 1..3usize, 1..3usize];
    (0..2usize, prop::sample::select(&[6, 8, 12, 16][..]), [axis(), axis()], any::<bool>())
        .prop_map(|(root, columns, axes, shifted)| Slice { root, columns, axes, shifted })
}

fn compute() -> impl Strategy<Value = Statement> {
    (slice(), slice()).prop_map(|(from, to)| Statement::Compute(from, to))
}

fn statement() -> impl Strategy<Value = Statement> {
    let moved = (slice(), slice()).prop_map(|(from, to)| Statement::Move(from, to));
    prop_oneof![compute(), moved].prop_recursive(3, 16, 4, |inner| {
        let block = || prop::collection::vec(inner.clone(), 0..4);
        prop_oneof![
            2 => block().prop_map(Statement::Loop),
            1 => (block(), block()).prop_map(|(a, b)| Statement::Branch(a, b)),
            1 => block().prop_map(Statement::Segment),
        ]
    })
}

#[derive(Default)]
struct Writer {
    text: String,
}

impl Writer {
    const CONSTANTS: &str = "%c0 = arith.constant 0 : index %c1 = arith.constant 1 : index %c3 = arith.constant 3 : index\n";

    /// Writes the views, and gives the last one's name and type.
    fn view(&mut self, slice: &Slice, counter: &str) -> (String, String) {
        let Slice { root, columns, axes: [[row, rows, row_step], [column, width, step]], shifted } =
            slice;
        let id = self.text.len();
        let matrix = format!("memref<{}x{columns}xf32>", 96 / columns);
        let ty = format!(
            "memref<{rows}x{width}xf32, strided<[{}, {step}], offset: ?>>",
            columns * row_step
        );
        let shift = if *shifted { counter } else { "%c0" };
        self.text += &format!(
            "%m{id} = memref.expand_shape %root{root} [[0, 1]] : !m into {matrix}
             %o{id} = affine.apply affine_map<(d0) -> (d0 + {column})>({shift})
             %s{id} = memref.subview %m{id}[{row}, %o{id}] [{rows}, {width}] [{row_step}, {step}] : {matrix} to {ty}\n"
        );
        (format!("%s{id}"), ty)
    }

    fn block(&mut self, header: &str, statements: &[Statement], counter: &str) {
        self.text += header;
        for statement in statements {
            let id = self.text.len();
            match statement {
                Statement::Compute(from, to) | Statement::Move(from, to) => {
                    let (a, a_type) = self.view(from, counter);
                    let (b, b_type) = self.view(to, counter);
                    self.text += &match statement {
                        Statement::Compute(..) => {
                            format!("test.op ins({a} : {a_type}) outs({b} : {b_type})\n")
                        }
                        _ => format!(
                            "%x{id} = memref.load {a}[%c0, %c0] : {a_type}\nmemref.store %x{id}, {b}[%c0, %c0] : {b_type}\n"
                        ),
                    };
                }
                Statement::Loop(body) => self.block(
                    &format!("scf.for %i{id} = %c0 to %c3 step %c1 {{\n"),
                    body,
                    &format!("%i{id}"),
                ),
                Statement::Branch(on_true, on_false) => {
                    self.block(
                        &format!(
                            "%p{id} = arith.cmpi ne, {counter}, %c1 : index scf.if %p{id} {{\n"
                        ),
                        on_true,
                        counter,
                    );
                    self.block("else {\n", on_false, counter);
                }
                Statement::Segment(body) => {
                    let header = format!(
                        "air.segment args(%root0 = %root1, %root1 = %root0, %i = {counter}) : !m, !m, index {{\n"
                    );
                    self.block(&(header + Self::CONSTANTS), body, "%i");
                }
            }
        }
        self.text += "}\n";
    }

    fn program(statements: &[Statement]) -> Program {
        let mut writer = Self::default();
        let header = "!m = memref<96xf32> func.func @f(%root0: !m, %root1: !m) {\n".to_owned();
        writer.block(&(header + Self::CONSTANTS), statements, "%c1");
        parse(&writer.text).unwrap()
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn no_edge_is_missing(statements in prop::collection::vec(statement(), 1..8)) {
        let once = deps::build(&Writer::program(&statements)).asynchronous();
        prop_assert_eq!(verdict(&once), Outcome::Agree, "{}", once);
        prop_assert_eq!(verdict(&deps::build(&once).asynchronous()), Outcome::Agree);
    }

    #[test]
    fn no_edge_is_spare(statements in prop::collection::vec(compute(), 1..60), pick: prop::sample::Index) {
        let mut program = deps::build(&Writer::program(&statements)).asynchronous();
        prop_assert_eq!(verdict(&program), Outcome::Agree);
        let ops = program.functions[0].body.ops.iter_mut();
        let mut waiting: Vec<_> = ops.filter(|op| op.token.is_some() && !op.after.is_empty()).collect();
        if !waiting.is_empty() {
            let after = &mut pick.get_mut(&mut waiting).after;
            after.remove(pick.index(after.len()));
            prop_assert_eq!(verdict(&program), Outcome::Race);
        }
    }
}
