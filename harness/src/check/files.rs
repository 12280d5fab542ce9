//! Compares a program with what some compiler left of it in a file.

use std::cell::Cell;

use shardcheck_ir::{Layouts, Module, OpKind, PerDevice, Position, hlo};
use shardcheck_oracle::{Cause, Judgement};

use super::inferred::{self, Hints};
use super::{Options, Outcome, Verdict, asked, issued, judge, noted, reference};
use crate::forms::Form;
use crate::{Error, Result, Source};

/// A compiler's output for a program.
pub(super) struct Output<'a> {
    pub source: &'a Source,
    pub form: Form,
    /// The layouts that the compiler's partitioner received, and the file that has them.
    pub decided: Option<(String, Layouts)>,
    /// Where a scheduled module's arrays lie.
    pub buffers: Option<&'a Source>,
}

impl Output<'_> {
    /// `program` is read from `global`. `misfit` says what becomes of an output of other types.
    pub(super) fn verify(
        self,
        global: &Source,
        program: &Module,
        options: &Options,
        misfit: impl FnOnce(Cause) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let mut layouts = Layouts::of(program).ok_or(Error::NoEntry)?;
        let is_shardy = global.mentions("sdy.") || global.mentions("mesh[");
        let mut reverses = false;
        let mut reshapes = false;
        program.walk(&mut |op| {
            reverses |= matches!(op.kind, OpKind::Reverse { .. });
            reshapes |= op.kind == OpKind::Reshape;
        });
        let mut hints = Hints {
            stated: Vec::from_iter(self.decided),
            free: None,
            whole_axes: is_shardy && !reshapes && !global.mentions(":("),
            mirrored: !is_shardy && reverses,
        };
        let mut scheduled = Ok(None);
        let module = if self.source.is_hlo() && self.form == Form::PerDevice {
            let compiled = self.source.tensors(hlo::parse_per_device)?;
            hints.stated.push((self.source.name.clone(), compiled.layouts));
            hints.free = Some([compiled.free_arguments, compiled.free_results].concat());
            scheduled = issued::check(self.source, &compiled.module, self.buffers);
            compiled.module
        } else {
            let module = self.source.program()?;
            hints.stated.extend(Layouts::of(&module).map(|own| (self.source.name.clone(), own)));
            module
        };
        if layouts.device_count == 1 {
            layouts.device_count = module.partitions.unwrap_or(1) * module.replicas.unwrap_or(1);
        }
        let reference = reference(program, options)?;
        // An output that states other layouts, and whose types bear them out, is the right file.
        let strays = Cell::new(false);
        let judge = |partition: &PerDevice| {
            strays.set(asked::misfit(program, &partition.layouts, None).is_some());
            judge(reference.as_ref(), program, partition, options, super::Long::Simulated)
        };
        let (judgement, notes) = if self.form.is_global(&module) {
            match self.form.lower(&module, &layouts) {
                Ok(partition) => (judge(&partition), Vec::new()),
                Err(cause) => return Ok(Outcome::new(Verdict::Inconclusive, "", vec![cause])),
            }
        } else {
            inferred::search(program, PerDevice::new(module, layouts), &hints, judge)
        };
        match judgement {
            Judgement::Invalid(cause) if !strays.get() => misfit(cause),
            other => {
                let judged =
                    notes.into_iter().fold(other.into(), |it, note| noted(it, note.message));
                Ok(issued::joined(judged, scheduled))
            }
        }
    }
}

/// `program` is read from `global`. `output` is StableHLO or HLO, in the given form. The layouts
/// are the shardings in the program's signature, and what it leaves free is inferred.
pub fn verify_file(
    global: &Source,
    program: &Module,
    output: &Source,
    form: Form,
    options: &Options,
) -> Result<Outcome> {
    // No compiler ran here, so a program that does not fit is likelier the wrong file.
    Output { source: output, form, decided: None, buffers: None }.verify(
        global,
        program,
        options,
        |cause| {
            let mut message = format!(
                "{} (the layouts are those in the signature of {}",
                cause.message, global.name
            );
            if form == Form::PerDevice && output.mentions("sdy.sharding") {
                message += "; a program on global types needs `--as explicit`";
            }
            let position = Position { line: cause.line.max(1), column: cause.column.max(1) };
            Err(output.error_at(position, &(message + ")")))
        },
    )
}
