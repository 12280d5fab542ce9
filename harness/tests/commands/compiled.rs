//! The forms in which `verify` takes a compiler's output.

use super::{folder_with, shardcheck};

/// Reverses the rows of a matrix that lies on "x", and leaves the result's layout free.
const FIRST: &str =
    "HloModule m, allow_spmd_sharding_propagation_to_output={true}, num_partitions=4
ENTRY main {
  a = f32[4,2]{1,0} parameter(0), sharding={mesh['x'=2,'y'=2], [{'x'}, {}]}
  ROOT r = f32[4,2]{1,0} reverse(a), dimensions={0}
}
";

/// Each device reverses its rows, and gets those of the device that `pairs` says.
fn last(pairs: &str) -> String {
    format!(
        "HloModule m, allow_spmd_sharding_propagation_to_output={{true}}, num_partitions=4
ENTRY main {{
  a = f32[2,2]{{1,0}} parameter(0)
  r = f32[2,2]{{1,0}} reverse(a), dimensions={{0}}
  ROOT p = f32[2,2]{{1,0}} collective-permute(r), channel_id=1, source_target_pairs={{{pairs}}}
}}
"
    )
}

const ON_X: &str = "{0,2},{1,3},{2,0},{3,1}";
const ON_Y: &str = "{0,1},{1,3},{2,0},{3,2}";
const UNMOVED: &str = "{0,0},{1,1},{2,2},{3,3}";

const FIRST_NAME: &str = "module_0007.jit_f.before_optimizations.txt";
const LAST_NAME: &str = "module_0007.jit_f.sm_9.0a_gpu_after_optimizations.txt";

fn verify_dump(files: &[(&str, &str)]) -> (i32, String) {
    shardcheck(folder_with(files).path(), "verify .")
}

#[test]
fn a_free_result_may_lie_on_any_axis_and_in_no_other_order() {
    for (pairs, expected, words) in [
        (ON_X, 0, r#"inferred: result 0 is [{"x"}, {}]"#),
        (ON_Y, 0, r#"inferred: result 0 is [{"y"}, {}]"#),
        (UNMOVED, 1, "wrong too in every other layout"),
    ] {
        let (code, said) = verify_dump(&[(FIRST_NAME, FIRST), (LAST_NAME, &last(pairs))]);
        assert!(code == expected && said.contains(words), "{pairs}: {said}");
    }
}

#[test]
fn only_gspmd_may_leave_a_reversed_result_on_reversed_devices() {
    let first = FIRST
        .replace("mesh['x'=2,'y'=2], [{'x'}, {}]", "devices=[2,1,2]<=[4] last_tile_dim_replicate");
    let (code, said) = verify_dump(&[(FIRST_NAME, &first), (LAST_NAME, &last(UNMOVED))]);
    assert!(code == 0 && said.contains("on the devices [2, 3, 0, 1]"), "{said}");
}

#[test]
fn a_layout_that_the_dump_states_is_the_only_one() {
    let decided = FIRST.replace(
        "dimensions={0}",
        "dimensions={0}, sharding={devices=[2,1,2]<=[4] last_tile_dim_replicate}",
    );
    let name = "module_0007.jit_f.0003.spmd.after_shardy-xla.before_spmd-partitioning.txt";
    for (pairs, expected) in [(ON_X, 0), (ON_Y, 1)] {
        let (code, said) =
            verify_dump(&[(FIRST_NAME, FIRST), (name, &decided), (LAST_NAME, &last(pairs))]);
        assert!(
            code == expected && said.contains(r#"partitioning.txt: result 0 is [{"x"}, {}]"#),
            "{said}"
        );
    }
}

#[test]
fn an_argument_that_is_taken_otherwise_than_asked_is_a_finding() {
    for (sharding, expected) in [("[{'x'}, {}]", 0), ("[{'y'}, {}]", 1)] {
        let stated = format!("parameter(0), sharding={{mesh['x'=2,'y'=2], {sharding}}}");
        let folder =
            folder_with(&[("a", FIRST), ("b", &last(ON_X).replace("parameter(0)", &stated))]);
        let (code, said) = shardcheck(folder.path(), "verify a b");
        assert_eq!((code, said.contains("on other devices")), (expected, expected == 1), "{said}");
    }
}

#[test]
fn a_result_that_was_not_free_is_whole() {
    let [first, last] = [FIRST, &last(ON_X)].map(|text| text.replace("{true}", "{false}"));
    let (code, said) = verify_dump(&[(FIRST_NAME, &first), (LAST_NAME, &last)]);
    assert!(code == 1 && said.contains("crash"), "{said}");
}

#[test]
fn shardings_that_are_lost_before_the_first_module_are_a_finding() {
    let whole = "HloModule m, num_partitions=2\nENTRY main {\n  a = f32[4]{0} parameter(0)\n  ROOT n = f32[4]{0} negate(a)\n}\n";
    let folder = folder_with(&[(FIRST_NAME, whole), (LAST_NAME, whole)]);
    assert_eq!(shardcheck(folder.path(), "verify .").0, 0);
    let beside = folder.path().join("module_0007.jit_f");
    std::fs::create_dir(&beside).unwrap();
    std::fs::write(beside.join("module.mlir"), super::TENSORS).unwrap();
    let (code, said) = shardcheck(folder.path(), "verify .");
    assert!(code == 1 && said.contains("does not keep the sharding"), "{said}");
}

#[test]
fn nothing_unchecked_in_a_dump_passes() {
    let right = last(ON_X);
    let plain = "HloModule one\nENTRY main {\n  ROOT a = f32[] parameter(0)\n}\n";
    let other = "module_0008.jit_g.before_optimizations.txt";
    let pair = [(FIRST_NAME, FIRST), (LAST_NAME, &right)];
    for (files, expected) in [
        (vec![], 2),
        (vec![(other, plain)], 2),
        (vec![pair[0]], 3),
        (vec![pair[1]], 3),
        (vec![pair[0], pair[1], (other, plain)], 0),
        (vec![pair[0], pair[1], (other, FIRST)], 3),
        (vec![pair[0], pair[1], (other, "")], 3),
        (vec![pair[0], (LAST_NAME, &right[..right.len() / 2])], 2),
    ] {
        let (code, said) = verify_dump(&files);
        assert_eq!(code, expected, "{files:?}: {said}");
    }
}

/// The greatest of each row, on a mesh along which the rows are split; `steps` make `%out` of `%max`.
fn greatest(steps: &str) -> String {
    format!(
        r#"sdy.mesh @m = <["x"=3]>
        func.func @main(%a: tensor<2x5xi32> {{sdy.sharding = #sdy.sharding<@m, [{{}}, {{"x"}}]>}}) -> tensor<2xi32> {{
          %least = stablehlo.constant dense<-2147483648> : tensor<i32>
          %max = stablehlo.reduce(%a init: %least) applies stablehlo.maximum across dimensions = [1] : (tensor<2x5xi32>, tensor<i32>) -> tensor<2xi32>
          {steps} : tensor<2xi32>
          return %out : tensor<2xi32>
        }}"#
    )
}

#[test]
fn explicit_collectives_must_be_there_and_of_the_right_kind() {
    let none = greatest("%out = stablehlo.convert %max");
    for (output, expected) in [
        (greatest(r#"%out = sdy.all_reduce max {"x"} %max out_sharding=<@m, [{}]>"#), 0),
        (greatest(r#"%out = sdy.all_reduce {"x"} %max out_sharding=<@m, [{}]>"#), 1),
        (greatest("%out = sdy.reshard %max <@m, [{}]>"), 1),
        (none.clone(), 1),
    ] {
        let folder = folder_with(&[("a", &none), ("b", &output)]);
        let (code, said) = shardcheck(folder.path(), "verify a b --as explicit");
        assert_eq!(code, expected, "{output}\n{said}");
    }
}

#[test]
fn global_types_round_one_manual_computation_are_unwrapped() {
    let wrapped = |axes: &str, length: usize, op: &str| {
        format!(
            r#"sdy.mesh @m = <["x"=2]>
            func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {{
              %0 = sdy.manual_computation(%a) in_shardings=[<@m, [{axes}]>] out_shardings=[<@m, [{axes}]>] manual_axes={{"x"}} (%p: tensor<{length}xf32>) {{
                %1 = stablehlo.{op} %p : tensor<{length}xf32>
                sdy.return %1 : tensor<{length}xf32>
              }} : (tensor<4xf32>) -> tensor<4xf32>
              return %0 : tensor<4xf32>
            }}"#
        )
    };
    for (output, verdict) in [
        (wrapped(r#"{"x"}"#, 2, "negate"), "b: agree"),
        (wrapped(r#"{"x"}"#, 2, "abs"), "b: wrong-result"),
        (wrapped("{}", 4, "negate"), "does not keep the sharding of argument 0"),
    ] {
        let folder = folder_with(&[("a", super::TENSORS), ("b", &output)]);
        let said = shardcheck(folder.path(), "verify a b").1;
        assert!(said.contains(verdict), "{said}");
    }
}

#[test]
fn a_step_that_differs_only_in_what_is_cut_off_raises_no_doubt() {
    let program = |step: &str| {
        format!(
            r#"sdy.mesh @m = <["x"=2]>
            func.func @main(%a: tensor<8xi32>) -> tensor<4xi32> {{
              {step}
              %r = stablehlo.slice %s [0:4] : (tensor<8xi32>) -> tensor<4xi32>
              return %r : tensor<4xi32>
            }}"#
        )
    };
    let source = program("%s = stablehlo.not %a : tensor<8xi32>");
    let other = program(
        "%m = stablehlo.constant dense<[-1, -1, -1, -1, 0, 0, 0, 0]> : tensor<8xi32>
        %s = stablehlo.xor %a, %m : tensor<8xi32>",
    );
    let folder = folder_with(&[("a", &source), ("b", &other)]);
    let (code, said) = shardcheck(folder.path(), "verify a b");
    assert!(code == 0 && said.contains("not proved"), "{said}");
}

#[test]
fn a_step_that_differs_is_not_hidden_by_what_follows() {
    let program = |step: &str| {
        format!(
            r#"sdy.mesh @m = <["x"=2]>
            func.func @main(%a: tensor<64xi32>, %b: tensor<64xi32>) -> tensor<i32> {{
              {step} : tensor<64xi32>
              %h = stablehlo.custom_call @hash(%s) : (tensor<64xi32>) -> tensor<64xi32>
              %zero = stablehlo.constant dense<0> : tensor<i32>
              %any = stablehlo.reduce(%h init: %zero) applies stablehlo.or across dimensions = [0] : (tensor<64xi32>, tensor<i32>) -> tensor<i32>
              return %any : tensor<i32>
            }}"#
        )
    };
    let source = program("%s = stablehlo.subtract %a, %b");
    for (step, expected, words) in [
        ("%n = stablehlo.negate %b : tensor<64xi32>\n%s = stablehlo.add %n, %a", 0, "agree"),
        ("%s = stablehlo.xor %a, %b", 3, "for some operands"),
    ] {
        let folder = folder_with(&[("a", &source), ("b", &program(step))]);
        let (code, said) = shardcheck(folder.path(), "verify a b");
        assert!(code == expected && said.contains(words), "{step}: {said}");
    }
}
