//! Several independent programs as one module.
//!
//! Most of what XLA spends on a small program goes into setting up MLIR, once for each module.

use std::ops::Range;

use shardcheck_ir::{Function, Module, OpKind, PerDevice, Region, Value};
use shardcheck_passes::copy_region;

/// A module whose entry function has each program's arguments, ops and results, in turn. The
/// programs are generated ones, for one number of devices.
pub(super) fn merged(programs: &[&Module]) -> Module {
    let mut all = Module::default();
    let mut main = Function::new("main", true);
    all.partitions = programs[0].partitions;
    all.replicas = programs[0].replicas;
    for (number, program) in programs.iter().enumerate() {
        let mut program = (*program).clone();
        program.walk_mesh_ids_mut(&mut |id| id.0 += all.meshes.len() as u32);
        for mut mesh in program.meshes {
            mesh.name += &format!("_{number}");
            all.meshes.push(mesh);
        }
        // The entry function comes last, so leaving it out renumbers no other.
        let first_function = all.functions.len() as u32;
        for mut function in program.functions {
            function.body.walk_mut(&mut |op| match &mut op.kind {
                OpKind::ShardingGroup { group_id } => {
                    *group_id = *group_id * programs.len() as u64 + number as u64;
                }
                kind => kind.callees_mut().into_iter().for_each(|id| id.0 += first_function),
            });
            if !function.public {
                function.name += &format!("_{number}");
                all.functions.push(function);
                continue;
            }
            let body =
                copy_region(&function.body, |value| Value(value.0 + main.values.len() as u32));
            main.values.extend(function.values);
            main.results.extend(function.results);
            main.body.arguments.extend(body.arguments);
            main.body.ops.extend(body.ops);
            main.body.returns.extend(body.returns);
        }
    }
    all.functions.push(main);
    all
}

/// Each program's part of the partition of [`merged`]. `None` for a part that cannot stand alone.
pub(super) fn parts(mut partition: PerDevice, programs: &[&Module]) -> Vec<Option<PerDevice>> {
    let Some(entry) = partition.module.entry() else { return Vec::new() };
    // Each part copies only its own share of it.
    let main = &mut partition.module.functions[entry.0 as usize];
    let main = std::mem::replace(main, Function::new(&main.name, main.public));
    let mut arguments = 0..0;
    let mut results = 0..0;
    let next = |program: &&Module| {
        let entry = program.function(program.entry()?);
        arguments = arguments.end..arguments.end + entry.body.arguments.len();
        results = results.end..results.end + entry.results.len();
        part(&partition, &main, arguments.clone(), results.clone())
    };
    programs.iter().map(next).collect()
}

/// `shell` is the partition with an empty function in place of `main`.
fn part(
    shell: &PerDevice,
    main: &Function,
    arguments: Range<usize>,
    results: Range<usize>,
) -> Option<PerDevice> {
    let own = main.body.arguments.get(arguments.clone())?;
    let returns = main.body.returns.get(results.clone())?;
    let mut needed = vec![false; main.values.len()];
    returns.iter().for_each(|value| needed[value.index()] = true);
    let mut ops = Vec::new();
    for op in main.body.ops.iter().rev() {
        if op.results.iter().any(|value| needed[value.index()]) {
            op.walk_uses(&mut |value| needed[value.index()] = true);
            ops.push(op.clone());
        }
    }
    ops.reverse();
    if main
        .body
        .arguments
        .iter()
        .any(|argument| needed[argument.index()] && !own.contains(argument))
    {
        return None;
    }

    let mut part = shell.clone();
    part.layouts.arguments = shell.layouts.arguments.get(arguments)?.to_vec();
    part.layouts.results = shell.layouts.results.get(results.clone())?.to_vec();
    let entry = &mut part.module.functions[shell.module.entry()?.0 as usize];
    entry.results = main.results.get(results)?.to_vec();
    let slice = Region { arguments: own.into(), ops, returns: returns.into() };
    entry.body = copy_region(&slice, |value| {
        entry.values.push(main.values[value.index()].clone());
        Value(entry.values.len() as u32 - 1)
    });
    Some(PerDevice::new(part.module, part.layouts))
}

#[cfg(test)]
mod tests {
    use super::{merged, parts};
    use crate::campaign::Programs;
    use crate::check::{Options, Verdict, verify};
    use crate::drivers::{Settings, Spec};

    #[test]
    fn each_part_is_its_own_programs_partition_and_no_other() {
        let all = (0..120).map(|index| Programs::default().get(index));
        let all: Vec<_> = all.filter(|program| program.device_count() == 4).take(16).collect();
        let programs: Vec<_> = all.iter().collect();
        let module = shardcheck_ir::parse(&merged(&programs).to_string()).unwrap();
        let partition = Spec::Engine.open(&Settings::default()).unwrap().compile(&module).unwrap();
        let parts: Vec<_> = parts(partition, &programs).into_iter().flatten().collect();
        assert_eq!(parts.len(), 16);
        let verdict = |program, part| verify(program, part, &Options::default()).unwrap().verdict;
        for (number, part) in parts.iter().enumerate() {
            assert_eq!(verdict(programs[number], part), Verdict::Agree, "program {number}");
            assert_ne!(verdict(programs[(number + 1) % 16], part), Verdict::Agree);
        }
    }
}
