//! The dependency graph of a buffer program: which ops must wait for which.
//!
//! Every access is resolved through its views to a root buffer and a strided region of it. Ops of
//! one block are then ordered where their regions may share an element, and the edges that others
//! imply are dropped. An op with regions takes part in its own block with all that its body
//! touches, and has two nodes: one before its body and one after.
//!
//! ```
//! use shardcheck_engine::deps::{self, EdgeKind};
//!
//! let program = shardcheck_ir::buffer::parse(
//!     "func.func @main(%a: memref<2x3xf32>, %b: memref<2x3xf32>, %c: memref<6xf32>) {
//!        %flat = memref.collapse_shape %b [[0, 1]] : memref<2x3xf32> into memref<6xf32>
//!        memref.copy %a, %b : memref<2x3xf32> to memref<2x3xf32>
//!        memref.copy %flat, %c : memref<6xf32> to memref<6xf32>
//!        return
//!      }",
//! )?;
//! let graph = deps::build(&program);
//! assert_eq!(graph.edges[0].kind, EdgeKind::ReadAfterWrite);
//! println!("{}", graph.asynchronous());
//! # Ok::<(), shardcheck_ir::Error>(())
//! ```

mod access;
mod emit;
mod history;
mod index;
mod linear;
mod order;
mod reduce;
mod region;
mod render;
mod steps;
mod views;

use serde::Serialize;
use shardcheck_ir::buffer::Program;

/// The graph of every function of a program. Serialised, it is `deps --emit json`.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Graph<'a> {
    /// In program order, each at the index that is its `id`.
    pub nodes: Vec<Node<'a>>,
    pub edges: Vec<Edge>,
    /// The costliest chain of nodes, in order.
    pub critical_path: Vec<usize>,
    #[serde(skip)]
    program: &'a Program,
    /// The steps of each function's body.
    #[serde(skip)]
    bodies: Vec<Vec<steps::Step>>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Node<'a> {
    pub id: usize,
    pub op: &'a str,
    pub line: u32,
    pub function: &'a str,
    /// The first node of the loop, branch, launch, segment or herd that holds this one.
    pub parent: Option<usize>,
    /// Whether this is the second node of an op with regions, after its body.
    pub end: bool,
    /// The elements that it touches, over all iterations of the loops around it.
    pub cost: u64,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub kind: EdgeKind,
    /// Whether it leads from one iteration of a loop to the later ones.
    pub carried: bool,
}

/// Why one op waits for another. Of several reasons, an edge gives the first in this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum EdgeKind {
    Deallocation,
    ReadAfterWrite,
    WriteAfterWrite,
    WriteAfterRead,
    Allocation,
    /// Two puts, or two gets, on one channel; or an access that a transfer must not overtake.
    Channel,
    Value,
    /// The source had this dependency already.
    Token,
    /// One of the two ops may touch any buffer.
    Barrier,
    /// Into or out of a region.
    Control,
}

/// Builds the graph.
pub fn build(program: &Program) -> Graph<'_> {
    Graph::new(program, true)
}

/// Builds the wrong graph in which each view is a buffer of its own: the classic fault, for
/// showing that a checker catches it.
pub fn build_ignoring_views(program: &Program) -> Graph<'_> {
    Graph::new(program, false)
}

impl<'a> Graph<'a> {
    fn new(program: &'a Program, see_through_views: bool) -> Self {
        let mut walker = steps::Walker::new(program, see_through_views);
        let mut edges = Vec::new();
        let mut bodies = Vec::new();
        for function in &program.functions {
            let mut body = walker.function(function);
            let barriers = body.iter().any(steps::Step::is_barrier);
            let mut orderer = order::Orderer { facts: &walker.facts, barriers, edges: &mut edges };
            orderer.block(&mut body, None);
            bodies.push(body);
        }
        edges.sort_unstable_by_key(|edge| (edge.to, edge.from, edge.carried));
        let critical_path = render::critical_path(&walker.nodes, &edges);
        Self { nodes: walker.nodes, edges, critical_path, program, bodies }
    }

    /// The same program, with every op asynchronous and a token for each edge.
    pub fn asynchronous(&self) -> Program {
        emit::asynchronous(self.program, &self.bodies)
    }

    /// The graph in Graphviz's language, with the critical path in red.
    pub fn dot(&self) -> impl std::fmt::Display {
        render::Dot(self)
    }
}
