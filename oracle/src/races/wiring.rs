//! Which queue a channel's name stands for, in each launch.

use rustc_hash::FxHashMap;
use shardcheck_ir::buffer::{Block, Function, Kind, Level, Op, Program};

use super::trace::Trace;

/// The channels that one function uses.
#[derive(Default)]
pub(super) struct Wiring<'a> {
    /// For each, the launch that holds all its uses, if one does. Instances of a launch are
    /// independent and need not run together, so each gets queues of its own.
    pub homes: FxHashMap<&'a str, Option<*const Op>>,
    /// How many instances of launches have started.
    pub instance: usize,
    pub queues: FxHashMap<(&'a str, usize, Vec<i64>), usize>,
}

fn is_launch(op: &Op) -> bool {
    matches!(op.kind, Kind::Hierarchy { level: Level::Launch, .. })
}

impl<'a> Wiring<'a> {
    pub fn new(program: &'a Program, function: &'a Function, trace: &mut Trace<'a>) -> Self {
        let mut wiring = Self::default();
        let mut entered = Vec::new();
        let mut pending: Vec<(&Block, Option<*const Op>)> = vec![(&function.body, None)];
        while let Some((block, launch)) = pending.pop() {
            for op in &block.ops {
                match &op.kind {
                    Kind::Put { channel, .. } | Kind::Get { channel, .. } => {
                        trace.ends.entry(channel).or_default()
                            [usize::from(matches!(op.kind, Kind::Put { .. }))] = Some(op);
                        wiring
                            .homes
                            .entry(channel)
                            .or_insert(launch)
                            .take_if(|home| Some(*home) != launch);
                    }
                    Kind::Call { callee, .. } if !entered.contains(&(callee, launch)) => {
                        entered.push((callee, launch));
                        pending
                            .extend(program.function(callee).map(|callee| (&callee.body, launch)));
                    }
                    _ => {}
                }
                let launch = if is_launch(op) { Some(std::ptr::from_ref(op)) } else { launch };
                pending.extend(op.regions.iter().map(|region| (region, launch)));
            }
        }
        wiring
    }

    /// Notes that an instance of `op`'s body starts.
    pub fn enter(&mut self, op: &Op) {
        self.instance += usize::from(is_launch(op));
    }
}
