//! How many rounds a program gets, and what its agreement then rests on.

use shardcheck_oracle::Arithmetic::{Exact, Wide};
use shardcheck_oracle::{Evidence, Fault, Judgement, Options, Reference};

use crate::{agrees, elementwise, floats, is_inconclusive, is_wrong, judge, judge_on, programs};

#[test]
fn the_more_the_inputs_steer_the_more_rounds_there_are() {
    let proof = |bits| Evidence::Proof { bits };
    for (op, ty, rounds, evidence, arithmetics) in [
        ("add %a, %a", "4xf32", 1, proof(59), &[Exact][..]),
        ("multiply %a, %a", "0xf32", 1, proof(58), &[Exact]),
        ("negate %a", "4xf32", 6, proof(59), &[Wide, Exact]),
        ("multiply %a, %a", "4xf32", 6, proof(58), &[Wide, Exact]),
        ("tanh %a", "4xf32", 28, Evidence::Exact, &[Wide, Exact]),
        ("maximum %a, %a", "4xf32", 413, Evidence::Exact, &[Wide, Exact]),
        ("not %a", "4xi32", 1, Evidence::Exact, &[Exact]),
        ("add %a, %a", "4xi32", 31, Evidence::Exact, &[Wide, Exact]),
        ("add %a, %a", "4xi8", 36, Evidence::Exact, &[Wide, Exact]),
    ] {
        let program = elementwise(&format!("%0 = ${op} : T")).replace("4xf32", ty);
        let checked = agrees(&program, &program);
        let found = (checked.rounds, checked.evidence, &checked.arithmetics[..]);
        assert_eq!(found, (rounds, evidence, arithmetics), "{op} on {ty}");
        assert!(checked.notes.is_empty());
    }
    let finite = "(%a: <4xf32>) -> <4xi1> {
        %0 = $is_finite %a : (<4xf32>) -> <4xi1>\nreturn %0 : <4xi1> }";
    assert_eq!(agrees(finite, finite).rounds, 419);
}

#[test]
fn what_cancels_over_the_reals_must_still_hand_on_its_own_nan() {
    // The sum is 0 for all finite inputs, and NaN in each row that has a NaN.
    let program = |rows: &str| {
        format!(
            "(%a: <2x64xf32>) -> <2xf32> {{
              %rows = {rows}
              %same = $subtract %rows, %rows : <2x64xf32>
              %zero = $constant dense<0.0> : <f32>
              %0 = $reduce(%same init: %zero) applies $add across dimensions = [1] : (<2x64xf32>, <f32>) -> <2xf32>
              return %0 : <2xf32> }}"
        )
    };
    let [own, swapped] =
        ["$negate %a : <2x64xf32>", "$reverse %a, dims = [0] : <2x64xf32>"].map(program);
    for seed in 0..20 {
        let mut options = Options::default();
        options.seed = seed;
        let (source, partition) = programs(&own, &swapped);
        let judgement = Reference::new(&source, &options).unwrap().judge(&partition);
        assert!(matches!(judgement, Judgement::Wrong(_)), "seed {seed}: {judgement:?}");
    }
}

#[test]
fn a_proof_needs_twenty_bits() {
    let squared = |times: usize| {
        let step = |at| format!("%x{} = $multiply %x{at}, %x{at} : T\n", at + 1);
        let steps: String = (0..times).map(step).collect();
        let program =
            elementwise(&format!("%x0 = $negate %a : T\n{steps}%0 = $negate %x{times} : T"));
        agrees(&program, &program).evidence
    };
    let cubed = elementwise("%square = $multiply %a, %a : T\n%0 = $multiply %square, %a : T");
    assert_eq!(agrees(&cubed, &cubed).evidence, Evidence::Proof { bits: 57 });
    assert_eq!([squared(39), squared(40)], [Evidence::Proof { bits: 20 }, Evidence::Exact]);
}

#[test]
fn given_inputs_are_the_only_round_and_prove_nothing() {
    let same = elementwise("%0 = $add %a, %a : T");
    let absolute = elementwise("%b = $abs %a : T\n%0 = $add %b, %a : T");
    let input = [1.0, 2.0, 3.0, 4.0];
    let Judgement::Agree(checked) = judge_on(&same, &absolute, &input) else { panic!() };
    assert_eq!((checked.rounds, checked.evidence), (1, Evidence::Exact));
    let Judgement::Agree(checked) = judge_on(&same, &same, &input) else { panic!() };
    assert_eq!(checked.evidence, Evidence::Exact);

    let input = [1.0, -2.0, 3.0, -4.0];
    let Judgement::Wrong(witness) = judge_on(&same, &absolute, &input) else { panic!() };
    assert_eq!((&*witness.expected, &*witness.actual, &*witness.round), ("-4.0", "0.0", "given"));
    assert_eq!((&witness.index[..], witness.differing, witness.elements), (&[1][..], 2, 4));
    assert_eq!(witness.inputs, [floats(&input)]);
    assert!(is_inconclusive(judge_on(&same, &same, &[f64::NAN; 4])).contains("are NaN"));
}

#[test]
fn a_witness_shows_its_fault_again() {
    let global = elementwise("%0 = $negate %a : T");
    let wrong = elementwise("%0 = $abs %a : T");
    let witness = is_wrong(&global, &wrong);
    let input: Vec<_> = (0..4).map(|at| witness.inputs[0].float(at).unwrap()).collect();
    let Judgement::Wrong(again) = judge_on(&global, &wrong, &input) else { panic!() };
    assert_eq!((again.index, again.actual), (witness.index, witness.actual));
}

#[test]
fn a_branch_that_no_input_takes_is_sought_and_then_named() {
    let branching = |condition: &str| {
        elementwise(&format!(
            r#"%first = $slice %a [0:1] : (T) -> <1xf32>
            %x = $reshape %first : (<1xf32>) -> <f32>
            %p = {condition}
            %0 = "$if"(%p) ({{ %n = $negate %a : T
              $return %n : T }}, {{ $return %a : T }}) : (<i1>) -> T"#
        ))
    };
    let steered = branching("$compare LT, %x, %x : (<f32>, <f32>) -> <i1>");
    assert!(
        is_inconclusive(judge(&steered, &steered))
            .starts_with("stablehlo.if has a region that no input entered")
    );
    let fixed = branching("$constant dense<false> : <i1>");
    let checked = agrees(&fixed, &fixed);
    assert_eq!((checked.rounds, checked.notes.len()), (6, 0));
}

/// Applies `op` to `%v` while `%i`, which counts up from `%from`, is in this relation to `%to`.
fn counting(comparison: &str, arguments: &str, op: &str) -> String {
    format!(
        "({arguments}, %a: <2xf32>) -> <2xf32> {{
        %0:2 = $while(%v = %a, %i = %from) : <2xf32>, <i32> cond {{
          %go = $compare {comparison} : (<i32>, <i32>) -> <i1>
          $return %go : <i1>
        }} do {{
          %next = ${op} : <2xf32>
          %one = $constant dense<1> : <i32>
          %j = $add %i, %one : <i32>
          $return %next, %j : <2xf32>, <i32>
        }}
        return %0#0 : <2xf32> }}"
    )
}

#[test]
fn a_loop_between_two_arguments_is_entered_whichever_comes_first() {
    for arguments in ["%from: <i32>, %to: <i32>", "%to: <i32>, %from: <i32>"] {
        let program = |op| counting("LT, %i, %to", arguments, op);
        let doubling = program("add %v, %v");
        agrees(&doubling, &doubling);
        assert_eq!(is_wrong(&doubling, &program("negate %v")).fault, Fault::Value);
    }
}

/// Judges a program against itself under one seed, since an endless loop is slow to give up.
fn once(program: &str, options: &Options) -> Judgement {
    let (global, partition) = programs(program, program);
    Reference::new(&global, options).unwrap().judge(&partition)
}

#[test]
fn inputs_that_keep_a_loop_going_are_dropped_unless_a_limit_ends_it() {
    let sometimes = counting("NE, %i, %to", "%to: <i32>, %from: <i32>", "negate %v");
    let mut options = Options::default();
    assert!(matches!(once(&sometimes, &options), Judgement::Agree(_)));
    options.limits.iterations = 100;
    assert!(is_inconclusive(once(&sometimes, &options)).contains("--max-iterations"));
}

#[test]
fn a_loop_must_end_on_some_real_inputs() {
    // Only in the field can a square be negative.
    let endless_if = |value: &str, last: &str| {
        let program = format!(
            "(%a: <16xf32>) -> <16xf32> {{
            %square = $multiply %a, %a : <16xf32>
            %zero = $constant dense<0.0> : <16xf32>
            %negative = $compare LT, {value}, %zero : (<16xf32>, <16xf32>) -> <16xi1>
            %no = $constant dense<false> : <i1>
            %any = $reduce(%negative init: %no) applies $or across dimensions = [0] : (<16xi1>, <i1>) -> <i1>
            %go = ${last} %any : <i1>
            %0 = $while(%v = %a) : <16xf32> cond {{ $return %go : <i1> }} do {{ $return %v : <16xf32> }}
            return %0 : <16xf32> }}"
        );
        once(&program, &Options::default())
    };
    assert!(is_inconclusive(endless_if("%square", "not")).contains("did not end on the inputs"));
    for (value, last) in [("%a", "not"), ("%square", "convert")] {
        assert!(
            is_inconclusive(endless_if(value, last)).contains("a region that no input entered")
        );
    }

    let always = "(%i: <i32>) -> <i32> {
        %always = $compare EQ, %i, %i : (<i32>, <i32>) -> <i1>
        %0 = $while(%v = %i) : <i32> cond { $return %always : <i1> } do { $return %v : <i32> }
        return %0 : <i32> }";
    assert!(
        is_inconclusive(once(always, &Options::default())).contains("did not end on the inputs")
    );
}

#[test]
fn a_fault_of_the_source_is_not_the_partitions() {
    let own_id = "() -> <ui32> { %0 = $partition_id : <ui32>\nreturn %0 : <ui32> }";
    assert!(is_inconclusive(judge(own_id, own_id)).starts_with("result 0 depends on the device"));
    let unknown = elementwise("%0 = $custom_call @other(%a) : (T) -> T");
    assert_eq!(
        is_inconclusive(judge(&elementwise("%0 = $negate %a : T"), &unknown)),
        "in the per-device program, stablehlo.custom_call calls @other as the source does not, and what that does is not known"
    );
}

#[test]
fn evidence_and_faults_have_their_words() {
    assert!(Evidence::Proof { bits: 59 }.to_string().contains("below 2^-59"));
    let faults = [Fault::Value, Fault::Padding, Fault::Precision, Fault::Replicas];
    assert_eq!(faults.map(Fault::name), ["value", "padding", "precision", "replicas"]);
}

#[test]
fn one_boolean_in_the_wrong_place_is_seen() {
    let taking = |at: usize| {
        format!(
            "(%a: <16xi1>) -> <1xi1> {{ %0 = $slice %a [{at}:{}] : (<16xi1>) -> <1xi1>\nreturn %0 : <1xi1> }}",
            at + 1
        )
    };
    for at in 1..16 {
        assert_eq!(is_wrong(&taking(0), &taking(at)).fault, Fault::Value);
    }
}
