//! Lays out a dependency graph from top to bottom.

use std::collections::BTreeMap;

use crate::{Graph, Node};

/// A larger graph is drawn only around the two ops that race.
const MAX_NODES: usize = 40;
const COLUMN_WIDTH: usize = 220;
const ROW_HEIGHT: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub x: usize,
    pub y: usize,
}

pub(super) struct Placed<'a> {
    pub node: &'a Node,
    pub at: Point,
    pub races: bool,
}

pub(super) struct Drawing<'a> {
    pub width: usize,
    pub height: usize,
    pub nodes: Vec<Placed<'a>>,
    pub edges: Vec<(Point, Point)>,
    /// Between the two that race.
    pub missing: Option<(Point, Point)>,
}

impl<'a> Drawing<'a> {
    pub(super) fn new(graph: &'a Graph, racing_lines: [u32; 2]) -> Self {
        // An op inside an `air.execute` may have only that region's node, which starts above it.
        let racing = racing_lines.map(|line| {
            let above = graph.nodes.iter().filter(|node| node.line <= line);
            above.max_by_key(|node| node.line).map_or(0, |node| node.id)
        });
        let mut shown = Vec::from_iter(&graph.nodes);
        shown.sort_by_key(|node| racing.iter().map(|&id| id.abs_diff(node.id)).min());
        shown.truncate(MAX_NODES);
        shown.sort_by_key(|node| node.id);

        let mut points = BTreeMap::<usize, Point>::new();
        let mut widths = Vec::new();
        let mut nodes = Vec::new();
        for node in shown {
            let waits = graph.edges.iter().filter(|edge| edge.to == node.id);
            let above = waits.filter_map(|edge| points.get(&edge.from));
            let row = above.map(|point| point.y / ROW_HEIGHT + 1).max().unwrap_or(0);
            widths.resize(widths.len().max(row + 1), 0);
            let at = Point { x: widths[row] + COLUMN_WIDTH / 2, y: 24 + ROW_HEIGHT * row };
            widths[row] += COLUMN_WIDTH;
            points.insert(node.id, at);
            nodes.push(Placed { node, at, races: racing.contains(&node.id) });
        }
        let line = |from, to| Some((*points.get(&from)?, *points.get(&to)?));
        let forward = graph.edges.iter().filter(|edge| edge.from < edge.to);
        Self {
            width: widths.iter().copied().max().unwrap_or(COLUMN_WIDTH),
            height: ROW_HEIGHT * widths.len(),
            nodes,
            edges: forward.filter_map(|edge| line(edge.from, edge.to)).collect(),
            missing: line(racing[0], racing[1]),
        }
    }
}
