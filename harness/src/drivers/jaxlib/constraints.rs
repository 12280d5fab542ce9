//! Writes shardings as JAX does, which is all that XLA reads.

use shardcheck_ir::{Module, Op, OpKind, Region, Value, ValueInfo};

/// A reshard, and each of Shardy's collectives, says no more about values than a constraint does.
pub(super) fn with_constraints(program: &Module) -> Module {
    let mut program = program.clone();
    for function in &mut program.functions {
        rewrite(&mut function.body, &mut function.values);
    }
    program
}

fn rewrite(region: &mut Region, values: &mut Vec<ValueInfo>) {
    for mut op in std::mem::take(&mut region.ops) {
        op.regions.iter_mut().for_each(|inner| rewrite(inner, values));
        let mut constraints = Vec::new();
        match op.kind {
            OpKind::Reshard | OpKind::SdyCollective(_) => op.kind = OpKind::ShardingConstraint,
            OpKind::ShardingConstraint
            | OpKind::ManualComputation(_)
            | OpKind::NamedComputation { .. } => {}
            // XLA loses the unreduced axes of an op's own sharding, and then refuses the program.
            _ if op.results.iter().any(|&result| is_unreduced(&values[result.index()])) => {
                for result in &mut op.results {
                    let info = &values[result.index()];
                    if info.sharding.is_some() {
                        let bare = Value(values.len() as u32);
                        values.push(ValueInfo::new(info.ty.clone(), None));
                        constraints.push(Op::new(OpKind::ShardingConstraint, &[bare], &[*result]));
                        *result = bare;
                    }
                }
            }
            _ => {}
        }
        region.ops.push(op);
        region.ops.extend(constraints);
    }
}

fn is_unreduced(value: &ValueInfo) -> bool {
    value.sharding.as_ref().is_some_and(|sharding| !sharding.unreduced.is_empty())
}

#[cfg(test)]
mod tests {
    use shardcheck_ir::parse;

    #[test]
    fn partial_sums_and_reshards_become_constraints() {
        let program = |body: &str| {
            let text = format!(
                r#"sdy.mesh @m = <["a"=2]>
                func.func @main(%a: tensor<f32> {{sdy.sharding = #sdy.sharding<@m, [], unreduced={{"a"}}>}})
                    -> tensor<f32> {{
                  {body} <@m, []> : tensor<f32>
                  return %whole : tensor<f32>
                }}"#
            );
            parse(&text).unwrap()
        };
        let given = program(
            r#"%sum = stablehlo.add %a, %a
                {sdy.sharding = #sdy.sharding_per_value<[<@m, [], unreduced={"a"}>]>} : tensor<f32>
            %whole = sdy.reshard %sum"#,
        );
        let as_jax_writes_it = program(
            r#"%bare = stablehlo.add %a, %a : tensor<f32>
            %sum = sdy.sharding_constraint %bare <@m, [], unreduced={"a"}> : tensor<f32>
            %whole = sdy.sharding_constraint %sum"#,
        );
        assert_eq!(super::with_constraints(&given).to_string(), as_jax_writes_it.to_string());
    }
}
