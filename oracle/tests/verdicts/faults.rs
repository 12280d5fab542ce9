//! Wrong partitions, beside the right ones that they differ from by little.

use shardcheck_oracle::{Arithmetic, Evidence, Fault};

use crate::{agrees, all_reduce, is_wrong};

const ALL: &str = "[[0, 1, 2, 3]]";

pub fn reduction(op: &str, init: &str, size: usize) -> String {
    format!(
        r#"(%a: <{size}xf32> @[{{"x", "y"}}];) -> <f32> {{
        %init = $constant dense<{init}> : <f32>
        %0 = $reduce(%a init: %init) applies ${op} across dimensions = [0] : (<{size}xf32>, <f32>) -> <f32>
        return %0 : <f32> }}"#
    )
}

/// Reduces four elements, `%kept`, into `%sum`; `after` makes `%all` of that.
fn local_reduction(op: &str, init: &str, before: &str, after: &str) -> String {
    format!(
        "(%a: <4xf32>) -> <f32> {{
        %init = $constant dense<{init}> : <f32>
        {before}
        %sum = $reduce(%kept init: %init) applies ${op} across dimensions = [0] : (<4xf32>, <f32>) -> <f32>
        {after}
        return %all : <f32> }}"
    )
}

const KEEP: &str = "%kept = $reshape %a : (<4xf32>) -> <4xf32>";

fn combined(op: &str, groups: &str) -> String {
    all_reduce(op, groups, "f32").replace("%part", "%sum")
}

/// `%inside`: which of a device's four elements are among the first 14.
const INSIDE: &str = "%id = $partition_id : <ui32>
    %ids = $broadcast_in_dim %id, dims = [] : (<ui32>) -> <4xui32>
    %four = $constant dense<4> : <4xui32>
    %start = $multiply %ids, %four : <4xui32>
    %iota = $iota dim = 0 : <4xui32>
    %at = $add %start, %iota : <4xui32>
    %end = $constant dense<14> : <4xui32>
    %inside = $compare LT, %at, %end : (<4xui32>, <4xui32>) -> <4xi1>";

fn masked(fill: &str) -> String {
    format!(
        "{INSIDE}\n%fill = $constant dense<{fill}> : <4xf32>\n%kept = $select %inside, %a, %fill : <4xi1>, <4xf32>"
    )
}

#[test]
fn a_regrouped_sum_is_proved_in_one_round() {
    let checked = agrees(
        &reduction("add", "0.0", 16),
        &local_reduction("add", "0.0", KEEP, &combined("add", ALL)),
    );
    assert_eq!(checked.evidence, Evidence::Proof { bits: 59 });
    assert_eq!((checked.devices, checked.collectives, checked.rounds), (4, 1, 1));
}

#[test]
fn a_lost_all_reduce_or_wrong_groups_are_found() {
    for after in
        ["%all = $reshape %sum : (<f32>) -> <f32>".into(), combined("add", "[[0, 1], [2, 3]]")]
    {
        let witness =
            is_wrong(&reduction("add", "0.0", 16), &local_reduction("add", "0.0", KEEP, &after));
        assert_eq!((witness.fault, &witness.wrong_devices[..]), (Fault::Value, &[0, 1, 2, 3][..]));
    }
}

#[test]
fn one_replica_that_differs_is_found() {
    let global = r#"(%a: <4xf32> @[{"x"}];) -> (<4xf32> @[{"x"}];) { return %a : <4xf32> }"#;
    let witness = is_wrong(
        global,
        "(%a: <2xf32>) -> <2xf32> {
        %id = $partition_id : <ui32>
        %three = $constant dense<3> : <ui32>
        %last = $compare EQ, %id, %three : (<ui32>, <ui32>) -> <i1>
        %other = $negate %a : <2xf32>
        %0 = $select %last, %other, %a : <i1>, <2xf32>
        return %0 : <2xf32> }",
    );
    assert_eq!((witness.device, witness.index, witness.differing), (3, vec![2], 2));
    assert_eq!(witness.wrong_devices, [3]);
}

#[test]
fn padding_must_be_masked_by_select_with_the_identity() {
    let sum = |before: &str| {
        (reduction("add", "0.0", 14), local_reduction("add", "0.0", before, &combined("add", ALL)))
    };
    let (global, right) = sum(&masked("0.0"));
    assert!(matches!(agrees(&global, &right).evidence, Evidence::Proof { .. }));
    let by_product = format!(
        "{INSIDE}\n%m = $convert %inside : (<4xi1>) -> <4xf32>\n%kept = $multiply %a, %m : <4xf32>"
    );
    for before in [KEEP, &by_product] {
        assert_eq!(is_wrong(&global, &sum(before).1).fault, Fault::Padding);
    }
    let lowest = "0xFF800000";
    let maximum =
        |fill| local_reduction("maximum", lowest, &masked(fill), &combined("maximum", ALL));
    let global = reduction("maximum", lowest, 14);
    assert_eq!(agrees(&global, &maximum(lowest)).evidence, Evidence::Exact);
    assert_eq!(is_wrong(&global, &maximum("0.0")).round, "all negative");
}

#[test]
fn a_sum_sent_in_a_narrower_type_loses_precision() {
    let through = |ty: &str| {
        let convert = format!(
            "%sent = $convert %sum : (<f32>) -> <{ty}>\n%part = $convert %sent : (<{ty}>) -> <f32>"
        );
        local_reduction(
            "add",
            "0.0",
            KEEP,
            &format!("{convert}\n{}", all_reduce("add", ALL, "f32")),
        )
    };
    let global = reduction("add", "0.0", 16);
    let witness = is_wrong(&global, &through("bf16"));
    assert_eq!((witness.fault, witness.arithmetic), (Fault::Precision, Arithmetic::AsWritten));
    agrees(&global, &through("f64"));
}

#[test]
fn the_bits_of_any_integer_can_be_cast_in_exact_arithmetic() {
    let halves = "(%a: <16xui64>) -> <16x2xui32> {
        %0 = $bitcast_convert %a : (<16xui64>) -> <16x2xui32>
        return %0 : <16x2xui32> }";
    assert_eq!(agrees(halves, halves).evidence, Evidence::Exact);
}

#[test]
fn a_start_that_needs_its_clamp_is_found() {
    let slice = |start: &str| {
        format!(
            "(%a: <8xf32>, %i: <i32>) -> <2xf32> {{ {start}
            %0 = $dynamic_slice %a, %start, sizes = [2] : (<8xf32>, <i32>) -> <2xf32>
            return %0 : <2xf32> }}"
        )
    };
    let global = slice("%start = $reshape %i : (<i32>) -> <i32>");
    assert!(is_wrong(&global, &slice("%start = $abs %i : <i32>")).round.contains("their bounds"));
}
