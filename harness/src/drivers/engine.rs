//! shardcheck's own compiler as a target.

use std::panic::{AssertUnwindSafe, catch_unwind};

use shardcheck_engine::PropagationOptions;
use shardcheck_engine::partition::partition_observed;
use shardcheck_ir::{Module, PerDevice, verify};

use super::{Failure, Target};

pub(super) struct Engine(pub PropagationOptions);

impl Target for Engine {
    fn name(&self) -> String {
        "engine".into()
    }

    fn compile(&mut self, program: &Module) -> Result<PerDevice, Failure> {
        self.compile_observed(program, &mut |_| {})
    }

    /// It is held to the same standard as the others: a panic or an invalid program is a crash.
    fn compile_observed(
        &mut self,
        program: &Module,
        observe: &mut dyn FnMut(&Module),
    ) -> Result<PerDevice, Failure> {
        let crash = |message: String| Failure::Crash {
            signature: super::messages::stable(&message),
            message,
        };
        match catch_unwind(AssertUnwindSafe(|| {
            partition_observed(program.clone(), &self.0, observe)
        })) {
            Ok(Ok(per_device)) => match verify(&per_device.module) {
                Ok(()) => Ok(per_device),
                Err(error) => Err(crash(format!("its program is invalid: {error}"))),
            },
            Ok(Err(unsupported)) => Err(Failure::Unsupported(
                unsupported.causes.into_iter().map(|(at, cause)| (Some(at.line), cause)).collect(),
            )),
            Err(panic) => {
                let message = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref::<&str>().copied());
                Err(crash(format!("it panicked: {}", message.unwrap_or("without a message"))))
            }
        }
    }
}
