//! Chooses the function of a module that is checked.

use shardcheck_ir::{FunctionId, MeshId, Module};

/// The functions to check: the entry, or without one every public function.
pub fn entries(module: &Module) -> Vec<FunctionId> {
    let all = (0..module.functions.len() as u32).map(FunctionId);
    module
        .entry()
        .map_or_else(|| all.filter(|&id| module.function(id).public).collect(), |entry| vec![entry])
}

/// The program whose `@main` is `entry`, without the other functions and their meshes.
///
/// ```
/// let module = shardcheck_ir::parse("func.func @f() { return }  func.func @g() { return }")?;
/// let second = shardcheck::forms::with_entry(&module, shardcheck::forms::entries(&module)[1]);
/// assert_eq!(Vec::from_iter(second.functions.iter().map(|it| &it.name)), ["main"]);
/// # Ok::<(), shardcheck_ir::Error>(())
/// ```
pub fn with_entry(module: &Module, entry: FunctionId) -> Module {
    let mut program = with_main(module, entry);
    let mut named = Vec::new();
    program.walk_mesh_ids_mut(&mut |id| named.push(*id));
    named.sort_unstable();
    named.dedup();
    // Another function's mesh would set the number of devices. A mesh without axes does not say it.
    if named.iter().any(|&id| !module.mesh(id).axes.is_empty()) {
        program.meshes = named.iter().map(|&id| module.mesh(id).clone()).collect();
        program.walk_mesh_ids_mut(&mut |id| {
            *id = MeshId(named.partition_point(|other| other < id) as u32)
        });
    }
    program
}

/// The same with all the meshes, and so for as many devices.
pub(crate) fn with_main(module: &Module, entry: FunctionId) -> Module {
    let mut program = module.clone();
    for (index, function) in program.functions.iter_mut().enumerate() {
        function.public = index == entry.0 as usize;
        if function.public {
            function.name = "main".into();
        } else if function.name == "main" {
            function.name.clone_from(&module.function(entry).name);
        }
    }
    shardcheck_passes::remove_unreachable_functions(&mut program);
    program
}
