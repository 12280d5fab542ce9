//! What each device is given: padding, partial values and its place among the others.

use shardcheck_oracle::{Fault, Judgement, Options, Reference};

use crate::{agrees, all_reduce, is_inconclusive, is_wrong, notes, programs};

/// A partition of `false` that gives `test` of `%a` on the two devices that hold only padding.
fn testing_padding(ty: &str, test: &str) -> (String, String) {
    let global = format!(
        r#"(%a: <1x{ty}> @[{{"x"}}];) -> <i1> {{ %0 = $constant dense<false> : <i1>
        return %0 : <i1> }}"#
    );
    let (direction, value) = test.split_once(' ').unwrap();
    let other = if value == "itself" {
        "$reshape %a : (<1xT>) ->"
    } else {
        &format!("$constant dense<{value}> :")
    };
    let per_device = format!(
        "(%a: <1xT>) -> <i1> {{
        %id = $partition_id : <ui32>
        %two = $constant dense<2> : <ui32>
        %padded = $compare GE, %id, %two : (<ui32>, <ui32>) -> <i1>
        %x = $reshape %a : (<1xT>) -> <T>
        %y = {other} <T>
        %holds = $compare {direction}, %x, %y : (<T>, <T>) -> <i1>
        %0 = $and %padded, %holds : <i1>
        return %0 : <i1> }}"
    );
    (global, per_device.replace("T>", &format!("{ty}>")))
}

#[test]
fn padding_that_reaches_a_result_takes_each_awkward_value() {
    for (ty, test) in [
        ("f32", "NE itself"),
        ("f32", "EQ 0x7F800000"),
        ("f32", "EQ 0xFF800000"),
        ("f32", "EQ 1.0"),
        ("i32", "EQ 2147483647"),
        ("i32", "EQ -2147483648"),
        ("i32", "EQ 1"),
    ] {
        let (global, per_device) = testing_padding(ty, test);
        let witness = is_wrong(&global, &per_device);
        assert_eq!((witness.fault, &witness.wrong_devices[..]), (Fault::Padding, &[2, 3][..]));
        assert_eq!(witness.round, "distinct values");
    }
    for (ty, test) in [("f32", "EQ 2.0"), ("i32", "EQ 0")] {
        let (global, per_device) = testing_padding(ty, test);
        assert!(
            notes(agrees(&global, &per_device))[0].starts_with("padding flows into the results")
        );
    }
}

#[test]
fn an_unreduced_argument_is_split_into_partial_values() {
    for (ty, reduction, op, other_op) in [
        ("f32", "", "add", "maximum"),
        ("i32", "", "add", "or"),
        ("complex<f32>", "", "add", "multiply"),
        ("i1", "", "or", "and"),
        ("f32", "max", "maximum", "add"),
        ("i32", "min", "minimum", "maximum"),
    ] {
        let global = format!(
            r#"(%a: <8xf32> @[{{}}], unreduced={reduction}{{"x", "y"}};) -> <8xf32> {{ return %a : <8xf32> }}"#
        );
        let global = global.replace("f32", ty);
        let reduced = |op| {
            let all = all_reduce(op, "[[0, 1, 2, 3]]", "8xf32");
            format!("(%part: <8xf32>) -> <8xf32> {{ {all}\nreturn %all : <8xf32> }}")
                .replace("f32", ty)
        };
        agrees(&global, &reduced(op));
        is_wrong(&global, &reduced(other_op));
        is_wrong(&global, &"(%a: <8xf32>) -> <8xf32> { return %a : <8xf32> }".replace("f32", ty));
    }
}

#[test]
fn devices_are_replicas_if_the_program_says_so_and_they_divide() {
    let global = r#"(%a: <2xui32> @[{"x"}];) -> (<2xui32> @[{"x"}];) {
        %0 = $iota dim = 0 : <2xui32>
        return %0 : <2xui32> }"#;
    let own = "(%a: <1xui32>) -> <1xui32> { %id = $replica_id : <ui32>
        %0 = $reshape %id : (<ui32>) -> <1xui32>\nreturn %0 : <1xui32> }";
    let with = |replicas: usize| {
        let (global, mut partition) = programs(global, own);
        partition.module.replicas = Some(replicas);
        Reference::new(&global, &Options::default()).unwrap().judge(&partition)
    };
    assert!(matches!(with(2), Judgement::Agree(agreement) if agreement.devices == 4));
    assert!(matches!(with(3), Judgement::Invalid(_)));
    let Judgement::Wrong(witness) = with(1) else { panic!() };
    assert_eq!((&*witness.actual, &witness.wrong_devices[..]), ("0", &[2, 3][..]));
    assert_eq!(witness.mesh.axes, [("x".into(), 2), ("y".into(), 2)]);
    assert_eq!(witness.mesh.devices, [0, 1, 2, 3]);
}

#[test]
fn layouts_must_fit_the_program_and_the_devices() {
    let global = r#"(%a: <2xf32> @[{"x"}];) -> <2xf32> { return %a : <2xf32> }"#;
    let (global, mut partition) = programs(global, "(%a: <1xf32>) { return }");
    let options = Options::default();
    let reference = Reference::new(&global, &options).unwrap();
    let complains = |judgement, of| matches!(judgement, Judgement::Invalid(cause) if cause.message.contains(of));
    assert!(complains(reference.judge(&partition), "@main has 0 results"));
    partition.layouts.device_count = 8;
    assert!(is_inconclusive(reference.judge(&partition)).contains("does not span all 8 devices"));
    partition.layouts.arguments.clear();
    assert!(complains(reference.judge(&partition), "layouts for 0 arguments"));
}

#[test]
fn devices_that_no_mesh_spans_are_shown_in_a_row() {
    let (global, mut partition) = programs(
        &crate::elementwise("%0 = $negate %a : T"),
        &crate::elementwise("%0 = $abs %a : T"),
    );
    partition.layouts.device_count = 3;
    let judgement = Reference::new(&global, &Options::default()).unwrap().judge(&partition);
    assert!(
        matches!(judgement, Judgement::Wrong(witness) if witness.mesh.axes == [("device".into(), 3)])
    );
}
