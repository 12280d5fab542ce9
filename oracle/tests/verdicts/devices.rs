//! Devices that part ways, manual computations, and programs that do not fit their devices.

use shardcheck_oracle::{Distributed, Fault, Judgement, Options, Reference, Run};

use crate::{agrees, all_reduce, is_wrong, judge, programs};

const QUADRUPLE: &str = "(%a: <2xf32>) -> <2xf32> {
    %four = $constant dense<4.0> : <2xf32>
    %0 = $multiply %a, %four : <2xf32>
    return %0 : <2xf32> }";

/// Device 0 takes the first branch, and the others the second.
fn branching(first: &str, second: &str) -> String {
    format!(
        r#"(%part: <2xf32>) -> <2xf32> {{
        %id = $partition_id : <ui32>
        %way = $convert %id : (<ui32>) -> <i32>
        %0 = "$case"(%way) ({{ {first}
          $return %all : <2xf32> }}, {{ {second}
          $return %all : <2xf32> }}) : (<i32>) -> <2xf32>
        return %0 : <2xf32> }}"#
    )
}

#[test]
fn collectives_in_different_branches_meet() {
    let sum = all_reduce("add", "[[0, 1, 2, 3]]", "2xf32");
    agrees(QUADRUPLE, &branching(&sum, &sum));
}

#[test]
fn a_collective_that_one_device_skips_is_a_deadlock() {
    let sum = all_reduce("add", "[[0, 1, 2, 3]]", "2xf32");
    for first in ["%all = $negate %part : <2xf32>", &sum.replace("handle = 1", "handle = 2")] {
        let Judgement::Deadlock(cause) = judge(QUADRUPLE, &branching(first, &sum)) else {
            panic!()
        };
        assert!(cause.message.contains("wait in it for devices"), "{cause}");
        let Judgement::Deadlock(cause) = judge(&branching(first, &sum), QUADRUPLE) else {
            panic!()
        };
        assert!(cause.message.starts_with("in the program itself"), "{cause}");
    }
}

#[test]
fn a_program_that_does_not_fit_its_devices_is_invalid() {
    let outside = all_reduce("add", "[[0, 1, 2, 7]]", "2xf32");
    for (per_device, complaint) in [
        (
            format!("(%part: <2xf32>) -> <2xf32> {{ {outside}\nreturn %all : <2xf32> }}"),
            "names device 7",
        ),
        (QUADRUPLE.replace("2x", "1x"), "argument 0 is tensor<1xf32>"),
    ] {
        assert!(
            matches!(judge(QUADRUPLE, &per_device), Judgement::Invalid(cause) if cause.message.contains(complaint))
        );
    }
}

#[test]
fn a_missing_psum_is_the_programs_own_fault() {
    let mapped = |body: &str| {
        format!(
            r#"(%a: <4xf32> @[{{"x"}}];) -> <2xf32> {{
            %0 = sdy.manual_computation(%a) in_shardings=[<@mesh, [{{"x"}}]>] out_shardings=[<@mesh, [{{}}]>]
                manual_axes={{"x"}} (%part: <2xf32>) {{ {body}
              sdy.return %all : <2xf32>
            }} : (<4xf32>) -> <2xf32>
            return %0 : <2xf32> }}"#
        )
    };
    let local =
        |body: &str| format!("(%part: <2xf32>) -> <2xf32> {{ {body}\nreturn %all : <2xf32> }}");
    let psum = all_reduce("add", "[[0, 2], [1, 3]]", "2xf32");
    let none = "%all = $negate %part : <2xf32>";
    agrees(&mapped(&psum), &local(&psum));
    let unused =
        mapped(none).replace("return %0", "%1 = $constant dense<4.0> : <2xf32>\nreturn %1");
    agrees(&unused, &local("%all = $constant dense<4.0> : <2xf32>"));
    let witness = is_wrong(&mapped(none), &local(none));
    assert_eq!((witness.fault, witness.differing), (Fault::Replicas, 2));
    assert_eq!(witness.first_divergence.unwrap().op, "sdy.manual_computation");
}

#[test]
fn an_executor_that_reads_a_value_too_early_is_caught() {
    let (global, partition) = programs(QUADRUPLE, QUADRUPLE);
    let options = Options::default();
    let reference = Reference::new(&global, &options).unwrap();
    let product = &partition.module.functions[0].body.ops[1];
    let executor = |early: bool| {
        move |run: &Run, arguments: Vec<Distributed>| {
            let four = run.execute(0, &mut |_| unreachable!())?.remove(0);
            let four = if early { four.zeroed() } else { four };
            run.execute(1, &mut |value| {
                if value == product.operands[0] { &arguments[0] } else { &four }.clone()
            })
        }
    };
    assert!(matches!(reference.judge_with(&partition, &executor(false)), Judgement::Agree(_)));
    assert!(matches!(reference.judge_with(&partition, &executor(true)), Judgement::Wrong(_)));
}
