//! The mesh, the dependency graph and the trends, drawn in place.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::text;
use crate::report::Night;

/// A larger graph is drawn only around the two ops that race.
const MAX_NODES: usize = 40;

/// The last axis runs across, and the others down.
pub(super) fn mesh(mesh: &Value, wrong: &[Value]) -> String {
    #[derive(Deserialize)]
    struct Mesh {
        axes: Vec<(String, usize)>,
        devices: Vec<u64>,
    }
    let Ok(Mesh { axes, devices }) = Mesh::deserialize(mesh) else { return String::new() };
    let cell = |&device: &u64| match wrong.contains(&device.into()) {
        true => format!("<span class=\"wrong\" title=\"wrong\">{device} ✗</span>"),
        false => format!("<span>{device}</span>"),
    };
    let names: Vec<_> = axes.iter().map(|(name, size)| format!("{}={size}", text(name))).collect();
    format!(
        "<figure class=\"scroll\"><div class=\"mesh\" style=\"--columns:{}\">{}</div><figcaption>{}</figcaption></figure>",
        axes.last().map_or(devices.len(), |&(_, size)| size),
        devices.iter().map(cell).collect::<String>(),
        names.join(" × "),
    )
}

/// The edges that the program has, from top to bottom, and a dashed line where one is missing.
pub(super) fn graph(graph: &Value, racing_lines: [u64; 2]) -> String {
    #[derive(Deserialize)]
    struct Node {
        id: usize,
        op: String,
        line: u64,
    }
    #[derive(Deserialize)]
    struct Edge {
        from: usize,
        to: usize,
    }
    #[derive(Deserialize)]
    struct Graph {
        nodes: Vec<Node>,
        edges: Vec<Edge>,
    }
    let Ok(Graph { mut nodes, edges }) = Graph::deserialize(graph) else { return String::new() };
    // An op inside an `air.execute` may have only that region's node, which starts above it.
    let racing = racing_lines.map(|line| {
        nodes
            .iter()
            .filter(|node| node.line <= line)
            .max_by_key(|node| node.line)
            .map_or(0, |node| node.id)
    });
    nodes.sort_by_key(|node| racing.iter().map(|&id| id.abs_diff(node.id)).min());
    nodes.truncate(MAX_NODES);
    nodes.sort_by_key(|node| node.id);
    let (mut places, mut widths) = (BTreeMap::<usize, (usize, usize)>::new(), Vec::new());
    for node in &nodes {
        let row = edges
            .iter()
            .filter(|edge| edge.to == node.id)
            .filter_map(|edge| places.get(&edge.from))
            .map(|(_, row)| row + 1)
            .max()
            .unwrap_or(0);
        widths.resize(widths.len().max(row + 1), 0);
        places.insert(node.id, (widths[row], row));
        widths[row] += 1;
    }
    let centre =
        |id: usize| places.get(&id).map(|&(column, row)| (110 + 220 * column, 24 + 64 * row));
    let line = |class: &str, from, to, inset: usize| {
        let ((x1, y1), (x2, y2)) = centre(from).zip(centre(to))?;
        Some(format!(
            "<line class=\"{class}\" x1=\"{x1}\" y1=\"{}\" x2=\"{x2}\" y2=\"{}\"/>",
            y1 + inset,
            y2 - inset
        ))
    };
    let lines = edges
        .iter()
        .filter(|edge| edge.from < edge.to)
        .filter_map(|edge| line("edge", edge.from, edge.to, 15));
    let node = |node: &Node| {
        let (x, y) = centre(node.id)?;
        let class = if racing.contains(&node.id) { "wrong" } else { "" };
        let label = text(&format!("{}: {:.20}", node.line, node.op));
        Some(format!(
            "<g class=\"{class}\"><rect x=\"{}\" y=\"{}\" width=\"180\" height=\"30\" rx=\"5\"/><text x=\"{x}\" y=\"{}\">{label}</text></g>",
            x - 90,
            y - 15,
            y + 4
        ))
    };
    format!(
        "<figure class=\"scroll\"><svg class=\"graph\" role=\"img\" aria-label=\"dependency graph\" width=\"{}\" height=\"{}\">{}</svg>\
         <figcaption>Each op waits for those above it. Nothing orders the two that the dashed line joins.</figcaption></figure>",
        220 * widths.iter().max().unwrap_or(&1),
        64 * widths.len(),
        lines
            .chain(line("missing", racing[0], racing[1], 0))
            .chain(nodes.iter().filter_map(node))
            .collect::<String>(),
    )
}

/// A bar for each day; nothing for a single day.
pub(super) fn trends(nights: &BTreeMap<String, Night>) -> String {
    type Measure = fn(&Night) -> u64;
    let measures: [(&str, Measure); 3] = [
        ("Programs", |night| night.programs),
        ("Distinct findings", |night| night.findings as u64),
        ("Failing cases", |night| night.failing_cases as u64),
    ];
    let row = |(day, night): (&String, &Night)| {
        let bar = |(_, measure): &(_, Measure)| {
            let most = nights.values().map(measure).max().unwrap_or(0).max(1);
            format!(
                "<span class=\"bar\" style=\"--share:{:.0}%\">{}</span>",
                100.0 * measure(night) as f64 / most as f64,
                measure(night)
            )
        };
        [day.clone()].into_iter().chain(measures.iter().map(bar)).collect()
    };
    super::table(
        ["Night"].into_iter().chain(measures.map(|(name, _)| name)),
        nights.iter().filter(|_| nights.len() > 1).map(row),
    )
}
