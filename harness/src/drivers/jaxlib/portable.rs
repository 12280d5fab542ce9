//! Leaves out of a program what a release of jaxlib cannot read, and that changes no meaning.

use std::sync::LazyLock;

use regex_lite::Regex;
use shardcheck_ir::ops::{Collective, ReplicaGroups};
use shardcheck_ir::{Attributes, Module, OpKind};

use crate::forms::{grid, with_main};
use crate::{Error, Result};

/// Those below are left to sends and receives.
const FIRST_CHANNEL: i64 = 1 << 20;
const DIALECTS: [&str; 6] = ["builtin", "chlo", "func", "mhlo", "sdy", "stablehlo"];

/// A string, or else a dialect's attribute or type or an alias, of which it gives the first word.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\]|\\.)*"|([#!][\w$-]+)"#).expect("the pattern is valid")
});

fn is_readable(value: &str, aliases: &Attributes) -> bool {
    let mut mentions = MENTION.captures_iter(value).filter_map(|found| found.get(1));
    mentions.all(|word| {
        DIALECTS.contains(&&word.as_str()[1..]) || aliases.iter().any(|(it, _)| it == word.as_str())
    })
}

/// With its entry named `main`, and without other dialects' attributes. Unless the release
/// `reads_mesh_axes`, collectives are as JAX wrote them before: with lists of devices, and each on
/// a channel of its own.
pub(super) fn portable(program: &Module, reads_mesh_axes: bool) -> Result<Module> {
    let entry = program.entry().ok_or(Error::NoEntry)?;
    let is_main = program.function(entry).name == "main";
    let mut given = if is_main { program.clone() } else { with_main(program, entry) };
    let mut aliases = Attributes::new();
    for alias in std::mem::take(&mut given.aliases) {
        if is_readable(&alias.1, &aliases) {
            aliases.push(alias);
        }
    }
    let sift = |all: &mut Attributes| all.retain(|(_, value)| is_readable(value, &aliases));
    let mut last_channel = FIRST_CHANNEL;
    let mut renumber = |channel: &mut i64| {
        if *channel > 0 {
            last_channel += 1;
            *channel = last_channel;
        }
    };
    sift(&mut given.attributes);
    given.meshes.iter_mut().for_each(|mesh| sift(&mut mesh.attributes));
    for function in &mut given.functions {
        // XLA takes a function of such a name for a manual computation that it has yet to read.
        function.name = function.name.replace("xla.sdy.", "xla_sdy.");
        sift(&mut function.attributes);
        function.argument_attributes.iter_mut().for_each(sift);
        function.results.iter_mut().for_each(|result| sift(&mut result.attributes));
        function.body.walk_mut(&mut |op| {
            sift(&mut op.attributes);
            match &mut op.kind {
                OpKind::Collective(_) if reads_mesh_axes => {}
                OpKind::Collective(Collective::Permute { channel_id, .. }) => renumber(channel_id),
                OpKind::Collective(collective) => {
                    let Some(all) = collective.participants_mut() else { return };
                    renumber(&mut all.channel_id);
                    if let ReplicaGroups::MeshAxes { mesh, axes } = &all.replica_groups {
                        let groups = grid::groups(&given.meshes[mesh.0 as usize], axes);
                        all.replica_groups = ReplicaGroups::Listed(groups);
                    }
                }
                _ => {}
            }
        });
    }
    given.aliases = aliases;
    Ok(given)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_jaxlib_can_read_is_left() {
        let program = shardcheck_ir::parse(
            r##"#dram = #vendor.memory<dram>
            #both = [#dram, 1]
            func.func @f(%a: tensor<f32> {vendor.at = #both, jax.name = "#vendor.a"}) -> tensor<f32> {
              %0 = stablehlo.negate %a {vendor.role = #vendor.role<state>} : tensor<f32>
              return %0 : tensor<f32>
            }"##,
        );
        let given = super::portable(&program.unwrap(), true).unwrap().to_string();
        assert_eq!(given.matches("vendor").count(), 1, "{given}");
        assert!(given.contains("@main") && given.contains("jax.name"), "{given}");
    }
}
