//! A target that notes what its last compilation covered.

use shardcheck_ir::{Module, OpKind, PerDevice};

use super::trigger::{Sharded, sharded_ops};
use crate::target::{Executable, Failure, Target};

pub(super) struct Watched {
    pub target: Box<dyn Target + Send>,
    pub collectives: Vec<&'static str>,
    /// `None` if the target does not show its decisions.
    pub ops: Option<Vec<Sharded>>,
}

impl Target for Watched {
    fn name(&self) -> String {
        self.target.name()
    }

    fn compile(&mut self, program: &Module) -> Result<PerDevice, Failure> {
        let mut observe = |decided: &Module| self.ops = Some(sharded_ops(decided));
        let partition = self.target.compile_observed(program, &mut observe)?;
        self.collectives = collectives(&partition);
        Ok(partition)
    }

    fn executable(&mut self) -> Option<&mut dyn Executable> {
        self.target.executable()
    }
}

/// The kinds of collective in a partition.
pub(super) fn collectives(partition: &PerDevice) -> Vec<&'static str> {
    let mut names = Vec::new();
    for function in &partition.module.functions {
        function.body.walk(&mut |op| {
            if let OpKind::Collective(collective) = &op.kind {
                names.push(collective.name().trim_start_matches("stablehlo."));
            }
        });
    }
    names.sort_unstable();
    names.dedup();
    names
}
