//! Several independent programs as one module.
//!
//! Most of what XLA spends on a small program goes into setting up MLIR, once for each module.

use std::ops::Range;

use shardcheck_ir::{Function, Module, OpKind, PerDevice, Region, Sharding, Value};

/// Adds `offset` to every value that a region names.
fn shift(region: &mut Region, offset: u32) {
    let add = |value: &mut Value| value.0 += offset;
    region.arguments.iter_mut().chain(&mut region.returns).for_each(add);
    for op in &mut region.ops {
        op.operands.iter_mut().chain(&mut op.results).for_each(add);
        op.regions.iter_mut().for_each(|inner| shift(inner, offset));
    }
}

/// A module whose entry function has each program's arguments, ops and results, in turn. The
/// programs are generated ones, for one number of devices.
pub(super) fn merged(programs: &[&Module]) -> Module {
    let mut all = Module::default();
    let mut main = Function::new("main", true);
    all.partitions = programs[0].partitions;
    all.replicas = programs[0].replicas;
    for (number, program) in programs.iter().enumerate() {
        let first_mesh = all.meshes.len() as u32;
        let place = |sharding: &mut Sharding| sharding.mesh.0 += first_mesh;
        for mut mesh in program.meshes.iter().cloned() {
            mesh.name += &format!("_{number}");
            all.meshes.push(mesh);
        }
        // The entry function comes last, so leaving it out renumbers no other.
        let first_function = all.functions.len() as u32;
        for mut function in program.functions.iter().cloned() {
            function.values.iter_mut().flat_map(|value| &mut value.sharding).for_each(place);
            function.results.iter_mut().flat_map(|result| &mut result.sharding).for_each(place);
            function.body.walk_mut(&mut |op| match &mut op.kind {
                OpKind::ManualComputation(manual) => manual.in_shardings.iter_mut().for_each(place),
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
            shift(&mut function.body, main.values.len() as u32);
            main.values.extend(function.values);
            main.results.extend(function.results);
            main.body.arguments.extend(function.body.arguments);
            main.body.ops.extend(function.body.ops);
            main.body.returns.extend(function.body.returns);
        }
    }
    all.functions.push(main);
    all
}

/// Each program's part of the partition of [`merged`]. `None` for a part that cannot stand alone.
pub(super) fn parts(partition: &PerDevice, programs: &[&Module]) -> Vec<Option<PerDevice>> {
    let mut arguments = 0..0;
    let mut results = 0..0;
    let next = |program: &&Module| {
        let entry = program.function(program.entry()?);
        arguments = arguments.end..arguments.end + entry.body.arguments.len();
        results = results.end..results.end + entry.results.len();
        part(partition, arguments.clone(), results.clone())
    };
    programs.iter().map(next).collect()
}

fn part(whole: &PerDevice, arguments: Range<usize>, results: Range<usize>) -> Option<PerDevice> {
    let mut module = whole.module.clone();
    let mut layouts = whole.layouts.clone();
    layouts.arguments = layouts.arguments.get(arguments.clone())?.to_vec();
    layouts.results = layouts.results.get(results.clone())?.to_vec();
    let main = &mut module.functions[whole.module.entry()?.0 as usize];
    main.results = main.results.get(results.clone())?.to_vec();
    main.body.returns = main.body.returns.get(results)?.to_vec();
    main.argument_attributes.clear();

    let mut needed = vec![false; main.values.len()];
    main.body.returns.iter().for_each(|value| needed[value.index()] = true);
    main.body.ops.reverse();
    main.body.ops.retain(|op| {
        let stays = op.results.iter().any(|value| needed[value.index()]);
        if stays {
            op.operands.iter().for_each(|value| needed[value.index()] = true);
            op.regions.iter().for_each(|region| mark_uses(region, &mut needed));
        }
        stays
    });
    main.body.ops.reverse();

    let own = main.body.arguments.get(arguments)?.to_vec();
    let mut others = main.body.arguments.iter().filter(|argument| !own.contains(argument));
    others.all(|argument| !needed[argument.index()]).then_some(())?;
    main.body.arguments = own;
    Some(PerDevice::new(module, layouts))
}

fn mark_uses(region: &Region, needed: &mut [bool]) {
    let operands = region.ops.iter().flat_map(|op| &op.operands);
    operands.chain(&region.returns).for_each(|value| needed[value.index()] = true);
    region.ops.iter().flat_map(|op| &op.regions).for_each(|inner| mark_uses(inner, needed));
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
        let parts: Vec<_> = parts(&partition, &programs).into_iter().flatten().collect();
        assert_eq!(parts.len(), 16);
        let verdict = |program, part| verify(program, part, &Options::default()).unwrap().verdict;
        for (number, part) in parts.iter().enumerate() {
            assert_eq!(verdict(programs[number], part), Verdict::Agree, "program {number}");
            assert_ne!(verdict(programs[(number + 1) % 16], part), Verdict::Agree);
        }
    }
}
