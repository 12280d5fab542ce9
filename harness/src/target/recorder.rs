//! A target that keeps the partition that it last made.

use shardcheck_ir::{Module, PerDevice};

use super::{Executable, Failure, Target};

pub(crate) struct Recorder<'a> {
    target: &'a mut dyn Target,
    pub partition: Option<PerDevice>,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(target: &'a mut dyn Target) -> Self {
        Self { target, partition: None }
    }
}

impl Target for Recorder<'_> {
    fn name(&self) -> String {
        self.target.name()
    }

    fn version(&self) -> Option<String> {
        self.target.version()
    }

    fn compile(&mut self, program: &Module) -> Result<PerDevice, Failure> {
        Ok(self.partition.insert(self.target.compile(program)?).clone())
    }

    fn executable(&mut self) -> Option<&mut dyn Executable> {
        self.target.executable()
    }
}
