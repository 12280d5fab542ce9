//! Results that a compiler computed by itself.

use shardcheck_ir::{ElementType, Layouts, Literal, TensorType};
use shardcheck_oracle::{Judgement, Options, Reference};

use crate::faults::reduction;
use crate::{floats, is_inconclusive, programs};

#[test]
fn results_that_a_compiler_computed_may_differ_by_rounding_alone() {
    let (global, _) = programs(&reduction("add", "0.0", 16), "() { return }");
    let options = Options::default();
    let reference = Reference::new(&global, &options).unwrap();
    let mut whole = Layouts::default();
    (whole.device_count, whole.arguments, whole.results) = (1, vec![None], vec![None]);
    assert_eq!(reference.finite_inputs().len(), 7);
    for inputs in reference.finite_inputs() {
        let backwards: f32 = (0..16).rev().map(|at| inputs[0].float(at).unwrap() as f32).sum();
        let judge = |sum: f32| {
            let result = Literal::from_floats(TensorType::new(&[], ElementType::F32), [sum.into()]);
            reference.judge_results(&inputs, &whole, &[vec![result]])
        };
        assert!(matches!(judge(backwards), Judgement::Agree(_)));
        assert!(matches!(judge(backwards + 0.1), Judgement::Wrong(_)));
    }
}

/// Judges the four devices' pieces of the square of `input`, which is split along "x".
fn squares(input: [f64; 2], pieces: &[&[f64]]) -> Judgement {
    let text = r#"(%a: <2xf32> @[{"x"}];) -> (<2xf32> @[{"x"}];) {
        %0 = $multiply %a, %a : <2xf32>
        return %0 : <2xf32> }"#;
    let (global, partition) = programs(text, "() { return }");
    let results: Vec<_> = pieces.iter().map(|piece| vec![floats(piece)]).collect();
    let options = Options::default();
    Reference::new(&global, &options).unwrap().judge_results(
        &[floats(&input)],
        &partition.layouts,
        &results,
    )
}

fn agree(input: [f64; 2], [first, second]: [f64; 2]) -> bool {
    matches!(squares(input, &[&[first], &[first], &[second], &[second]]), Judgement::Agree(_))
}

#[test]
fn every_device_gives_a_piece_that_fits_and_is_right() {
    assert!(agree([2.0, 3.0], [4.0, 9.0]));
    let Judgement::Wrong(witness) = squares([2.0, 3.0], &[&[4.0], &[4.0], &[9.0], &[4.0]]) else {
        panic!()
    };
    assert_eq!((witness.device, &witness.wrong_devices[..]), (3, &[3][..]));
    for pieces in [&[&[4.0][..]; 3][..], &[&[4.0, 9.0][..]; 4]] {
        assert!(matches!(squares([2.0, 3.0], pieces), Judgement::Invalid(_)));
    }
}

#[test]
fn hardware_may_round_a_few_places_off_and_flush_what_is_not_normal() {
    let off = |ulps: f64| 1.0 + ulps * f64::from(f32::EPSILON);
    assert!(agree([1.0, 1.0], [off(16.0), off(16.0)]) && !agree([1.0, 1.0], [1.0, off(64.0)]));
    assert!(agree([1.0, 1e-20], [1.0, 0.0]) && !agree([1.0, 1e-18], [1.0, 0.0]));
}

#[test]
fn results_that_overflow_are_left_out_and_are_no_evidence() {
    assert!(agree([2.0, 1e30], [4.0, 7.0]) && !agree([2.0, 3.0], [4.0, f64::INFINITY]));
    assert!(is_inconclusive(squares([1e30; 2], &[&[7.0][..]; 4])).contains("every result is open"));
}

#[test]
fn a_long_narrow_sum_may_be_kept_wider() {
    let text = "(%a: <4096xbf16>) -> <bf16> { %z = $constant dense<0.0> : <bf16>
        %0 = $reduce(%a init: %z) applies $add across dimensions = [0] : (<4096xbf16>, <bf16>) -> <bf16>
        return %0 : <bf16> }";
    let (global, partition) = programs(text, "() { return }");
    let bf16 = |shape: &[usize], value| {
        Literal::from_floats(TensorType::new(shape, ElementType::BF16), [value])
    };
    let options = Options::default();
    let reference = Reference::new(&global, &options).unwrap();
    let judge = |sum: f64| {
        reference.judge_results(
            &[bf16(&[4096], 1.0)],
            &partition.layouts,
            &vec![vec![bf16(&[], sum)]; 4],
        )
    };
    // As written, the sum stops growing at 256.
    assert!([256.0, 4096.0].into_iter().all(|sum| matches!(judge(sum), Judgement::Agree(_))));
    assert!(matches!(judge(1e9), Judgement::Wrong(_)));
}

#[test]
fn a_manual_computation_that_sends_is_put_together_from_all_devices() {
    let body = |pairs: &str| {
        let ends = format!(
            "channel_handle = #$channel_handle<handle = 1, type = 1>, source_target_pairs = dense<{pairs}> : <2x2xi64>"
        );
        format!(
            r#"%t = $after_all : !$token
            %sent = "$send"(%p, %t) <{{{ends}}}> : (<1xf32>, !$token) -> !$token
            %got:2 = "$recv"(%sent) <{{{ends}}}> : (!$token) -> (<1xf32>, !$token)"#
        )
    };
    let split = r#"<@mesh, [{"x", "y"}]>"#;
    let source = format!(
        r#"(%a: <4xf32> @[{{"x", "y"}}];) -> (<4xf32> @[{{"x", "y"}}];) {{
        %0 = sdy.manual_computation(%a) in_shardings=[{split}] out_shardings=[{split}] manual_axes={{"x", "y"}} (%p: <1xf32>) {{
          {}
          sdy.return %got#0 : <1xf32>
        }} : (<4xf32>) -> <4xf32>
        return %0 : <4xf32> }}"#,
        body("[[0, 1], [1, 2]]")
    );
    let per_device =
        |pairs| format!("(%p: <1xf32>) -> <1xf32> {{ {}\nreturn %got#0 : <1xf32> }}", body(pairs));
    crate::agrees(&source, &per_device("[[0, 1], [1, 2]]"));
    assert_eq!(crate::is_wrong(&source, &per_device("[[0, 1], [3, 2]]")).device, 2);
}

#[test]
fn only_a_lone_float_that_is_nearly_right_is_an_outlier() {
    let text = "(%a: <16xf32>) -> (<16xf32>, <16xf32>) { return %a, %a : <16xf32>, <16xf32> }";
    let (global, partition) = programs(text, "() { return }");
    let options = Options::default();
    let reference = Reference::new(&global, &options).unwrap();
    let is_outlier = |changes: &[(usize, usize, f64)]| {
        let mut results = [[1.0; 16]; 2];
        changes.iter().for_each(|&(result, at, value)| results[result][at] = value);
        let results = vec![results.map(|it| floats(&it)).to_vec(); 4];
        match reference.judge_results(&[floats(&[1.0; 16])], &partition.layouts, &results) {
            Judgement::Wrong(witness) => witness.is_outlier,
            other => panic!("{other:?}"),
        }
    };
    assert!(is_outlier(&[(0, 3, 1.001)]));
    assert!(!is_outlier(&[(0, 3, 1.1)]));
    assert!(!is_outlier(&[(0, 3, 1.001), (0, 4, 1.001)]));
    assert!(!is_outlier(&[(0, 3, 1.001), (1, 3, 7.0)]));
}
