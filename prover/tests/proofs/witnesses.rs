//! A wrong step is a refutation only if what comes before and after it lets it show.

use super::*;

const SIZES: [usize; 2] = [8, 400_000];

#[track_caller]
fn assert_suspected(conclusion: Conclusion) {
    let Conclusion::Open(gap) = conclusion else { panic!("{conclusion:?}") };
    assert!(gap.suspect.is_some(), "{gap}");
}

/// A sum of squares whose all-reduce is missing, and then `last`, from `%sum` to `%0`.
fn unsummed(length: usize, element: &str, last: &str) -> Conclusion {
    let program = |length: usize, sharding: &str| {
        format!(
            "func.func @main(%a: tensor<{length}xE> {sharding}) -> tensor<E> {{
              %sum = stablehlo.dot %a, %a : (tensor<{length}xE>, tensor<{length}xE>) -> tensor<E>
              {last}
              return %0 : tensor<E>
            }}"
        )
        .replace("E>", &format!("{element}>"))
    };
    judge(&program(length, "SPLIT"), &program(length / 4, ""), &[])
}

#[test]
fn a_bound_after_the_step_may_hide_it() {
    let bounded = |function: &str, bound: f32| {
        format!(
            "%f = stablehlo.{function} %sum : tensor<E>
            %c = stablehlo.constant dense<{bound:.1}> : tensor<E>
            %0 = stablehlo.minimum %f, %c : tensor<E>"
        )
    };
    for length in SIZES {
        for function in ["tanh", "sine", "cosine", "abs", "cbrt", "exponential_minus_one"] {
            let hidden = if function == "cbrt" { -100.0 } else { -2.0 };
            assert_suspected(unsummed(length, "f32", &bounded(function, hidden)));
            assert_refuted(unsummed(length, "f32", &bounded(function, 1e9)), "1 of 4 blocks");
        }
    }
}

#[test]
fn integers_are_computed_in_their_own_type() {
    let shifted = |by: u32| {
        format!(
            "%c = stablehlo.constant dense<{by}> : tensor<E>
            %up = stablehlo.shift_left %sum, %c : tensor<E>
            %0 = stablehlo.shift_left %up, %c : tensor<E>"
        )
    };
    for length in SIZES {
        assert_suspected(unsummed(length, "i8", &shifted(4)));
        assert_refuted(unsummed(length, "i8", &shifted(3)), "1 of 4 blocks");
    }
}

#[test]
fn a_selection_after_the_step_may_never_take_it() {
    let chosen = |comparison: &str| {
        format!(
            "%e = stablehlo.abs %sum : tensor<E>
            %c = stablehlo.constant dense<-1.0> : tensor<E>
            %p = stablehlo.compare {comparison}, %e, %c : (tensor<E>, tensor<E>) -> tensor<i1>
            %0 = stablehlo.select %p, %sum, %c : tensor<i1>, tensor<E>"
        )
    };
    for length in SIZES {
        assert_suspected(unsummed(length, "f32", &chosen("LT")));
        assert_refuted(unsummed(length, "f32", &chosen("GT")), "1 of 4 blocks");
    }
}

#[test]
fn only_in_a_large_program_is_an_unknown_function_taken_to_show_it() {
    let last = r#"%0 = "other.op"(%sum) : (tensor<E>) -> tensor<E>"#;
    let bits = "%0 = stablehlo.reduce_precision %sum, format = e8m7 : tensor<E>";
    assert!(matches!(unsummed(SIZES[1], "f32", last), Conclusion::Open(_)));
    assert_suspected(unsummed(SIZES[0], "f32", bits));
    assert_refuted(unsummed(SIZES[1], "f32", bits), "1 of 4 blocks");
}

#[test]
fn elements_that_are_always_equal_may_change_places() {
    let reversed = |length: usize, bound: f32| {
        let program = |length: usize, sharding: &str| {
            format!(
                "func.func @main(%a: T {sharding}) -> (T {sharding}) {{
                  %e = stablehlo.abs %a : T
                  %c = stablehlo.constant dense<{bound:.1}> : T
                  %m = stablehlo.minimum %e, %c : T
                  %0 = stablehlo.reverse %m, dims = [0] : T
                  return %0 : T
                }}"
            )
            .replace(" T", &format!(" tensor<{length}xf32>"))
            .replace("(T", &format!("(tensor<{length}xf32>"))
        };
        judge(&program(length, "SPLIT"), &program(length / 4, ""), &[])
    };
    for length in SIZES {
        assert!(matches!(reversed(length, -1.0), Conclusion::Open(_)));
        assert_refuted(reversed(length, 1.0), "in place of element");
    }
}

#[test]
fn a_test_that_only_the_devices_make_is_not_left_to_chance() {
    let source = "func.func @main(%a: tensor<8xi32>) -> tensor<8xi32> {
          %0 = stablehlo.multiply %a, %a : tensor<8xi32>
          return %0 : tensor<8xi32>
        }";
    let eludes_tests = |ops: &str| {
        let ops = format!("{ops}\nreturn %1").replace(" T", " tensor<8xi32>");
        let Conclusion::Open(gap) = judge(source, source, &[("return %0", &ops)]) else { panic!() };
        gap.eludes_tests
    };
    assert!(!eludes_tests("%1 = stablehlo.not %0 : T"));
    assert!(eludes_tests(
        "%c = stablehlo.constant dense<1369> : T
        %p = stablehlo.compare NE, %0, %c : ( T, T) -> tensor<8xi1>
        %n = stablehlo.not %0 : T
        %1 = stablehlo.select %p, %0, %n : tensor<8xi1>, T"
    ));
}

#[test]
fn a_window_that_xla_drops_whole_shows_nothing() {
    let program = r#"func.func @main(%a: tensor<7x1xi32>, %i: tensor<4xi32>, %u: tensor<4x7xi32>) -> tensor<7x1xi32> {
          %0 = "stablehlo.scatter"(%a, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
            inserted_window_dims = [1], scatter_dims_to_operand_dims = [1], index_vector_dim = 1>}> ({
          ^bb0(%p: tensor<i32>, %q: tensor<i32>):
            %r = stablehlo.or %p, %q : tensor<i32>
            stablehlo.return %r : tensor<i32>
          }) : (tensor<7x1xi32>, tensor<4xi32>, tensor<4x7xi32>) -> tensor<7x1xi32>
          return %0 : tensor<7x1xi32>
        }"#;
    assert_suspected(judge(program, program, &[("operand_dims = [1]", "operand_dims = [0]")]));
}

#[test]
fn a_test_of_a_multiple_is_not_left_to_chance() {
    let source = "func.func @main(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<8xi1> {
          %sum = stablehlo.add %a, %b : tensor<8xi32>
          %0 = stablehlo.convert %sum : (tensor<8xi32>) -> tensor<8xi1>
          return %0 : tensor<8xi1>
        }";
    let doubled = "%twice = stablehlo.add %sum, %sum : tensor<8xi32>
        %0 = stablehlo.convert %twice";
    let edits = [("%0 = stablehlo.convert %sum", doubled)];
    let Conclusion::Open(gap) = judge(source, source, &edits) else { panic!() };
    assert!(gap.eludes_tests && gap.reason.contains("another number"), "{gap}");
}
