//! Sharding groups: values that must end with one sharding.

use rustc_hash::FxHashMap;
use shardcheck_ir::{FunctionId, Module, Op, OpKind, Sharding, Value};

use super::says_nothing;
use crate::rewrite::interpose;

pub(in crate::propagate) type Group = Vec<(FunctionId, Value)>;

/// Joins groups that share a value, and gives each group's members one sharding to start from.
pub(super) fn unify(module: &mut Module) -> Vec<Group> {
    let mut groups: Vec<(Vec<u64>, Group)> = Vec::new();
    for (index, function) in module.functions.iter().enumerate() {
        // A loop's arguments have the shardings of its results.
        let mut holders = FxHashMap::<Value, Value>::default();
        function.body.walk(&mut |op| {
            for region in op.regions.iter().filter(|_| op.kind == OpKind::While) {
                holders.extend(region.arguments.iter().copied().zip(op.results.iter().copied()));
            }
            let OpKind::ShardingGroup { group_id } = op.kind else { return };
            let member = (
                FunctionId(index as u32),
                *holders.get(&op.operands[0]).unwrap_or(&op.operands[0]),
            );
            let joined = groups.extract_if(.., |(ids, members)| {
                ids.contains(&group_id) || members.contains(&member)
            });
            let (mut ids, mut members) = joined.fold((vec![], vec![]), |(ids, members), other| {
                ([ids, other.0].concat(), [members, other.1].concat())
            });
            ids.extend((!ids.contains(&group_id)).then_some(group_id));
            members.extend((!members.contains(&member)).then_some(member));
            groups.push((ids, members));
        });
    }
    let mut groups: Vec<_> = groups.into_iter().map(|(_, members)| members).collect();
    // Shardy refuses a group of several shapes; here it ties nothing.
    groups.retain(|group| {
        let shape =
            |&(function, value): &(FunctionId, Value)| module.function(function).ty(value).shape();
        group.iter().all(|member| shape(member) == shape(&group[0]))
    });
    groups.iter_mut().for_each(|group| align(module, group));
    groups
}

fn align(module: &mut Module, group: &mut Group) {
    let mut given = group
        .iter()
        .filter_map(|&(function, value)| module.function(function).sharding(value))
        .filter(|sharding| !says_nothing(sharding));
    let Some(mut common) = given.next().cloned() else { return };
    let conflict = given.any(|other| *other != common);
    if conflict {
        common = Sharding::replicated(common.mesh, common.dims.len());
        common.dims.iter_mut().for_each(|dim| dim.open = true);
    }
    for (function, value) in group {
        let function = &mut module.functions[function.0 as usize];
        if conflict {
            // The members keep what they have, and open constraints after them form the group.
            let open = function.new_value(function.ty(*value).clone(), None);
            interpose(function, Op::new(OpKind::ShardingConstraint, &[*value], &[open]));
            *value = open;
        }
        function.values[value.index()].sharding = Some(common.clone());
    }
}
