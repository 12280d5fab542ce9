//! The critical path, and the graph as Graphviz draws it.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Edge, EdgeKind, Graph, Node};

/// The costliest path within one iteration. `edges` are sorted by their target.
pub(super) fn critical_path(nodes: &[Node], edges: &[Edge]) -> Vec<usize> {
    let mut totals: Vec<u64> = nodes.iter().map(|node| node.cost).collect();
    let mut previous = vec![None; nodes.len()];
    for &Edge { from, to, .. } in edges.iter().filter(|edge| !edge.carried) {
        let total = totals[from].saturating_add(nodes[to].cost);
        if total >= totals[to] {
            (totals[to], previous[to]) = (total, Some(from));
        }
    }
    let last = (0..nodes.len()).max_by_key(|&node| totals[node]);
    let mut path: Vec<_> = std::iter::successors(last, |&node| previous[node]).collect();
    path.reverse();
    path
}

pub(super) struct Dot<'a>(pub &'a Graph<'a>);

fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}

impl fmt::Display for Dot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CRITICAL: &str = ", color=red, penwidth=2";
        let Graph { nodes, edges, critical_path, .. } = self.0;
        let critical: FxHashSet<_> = critical_path.iter().collect();
        let next: FxHashMap<_, _> =
            critical_path.windows(2).map(|pair| (pair[0], pair[1])).collect();
        writeln!(f, "digraph dependencies {{\n  node [shape=box];")?;
        for function in nodes.chunk_by(|a, b| a.function == b.function) {
            let first = function[0].id;
            let name = escaped(function[0].function);
            writeln!(f, "  subgraph cluster_{first} {{\n    label=\"@{name}\";")?;
            for Node { id, op, line, end, .. } in function {
                let prefix = if *end { "end of " } else { "" };
                let style = if critical.contains(id) { CRITICAL } else { "" };
                writeln!(f, "    n{id} [label=\"{prefix}{}\\nline {line}\"{style}];", escaped(op))?;
            }
            writeln!(f, "  }}")?;
        }
        for Edge { from, to, kind, carried } in edges {
            let style = match next.get(from) {
                _ if *carried => ", style=dashed, constraint=false",
                Some(next) if next == to => CRITICAL,
                _ => "",
            };
            // A kind's JSON name is also a quoted string of this language.
            let label = Some(kind).filter(|&&kind| kind != EdgeKind::Control);
            let label =
                label.map_or(Ok("\"\"".into()), serde_json::to_string).map_err(|_| fmt::Error)?;
            writeln!(f, "  n{from} -> n{to} [label={label}{style}];")?;
        }
        writeln!(f, "}}")
    }
}
