//! The reducer and the mutator, under predicates that need no compiler.

use std::convert::Infallible;

use shardcheck_ir::{Module, OpKind, parse, verify};
use shardcheck_smith::{
    Config, Effort, ReduceError, Unstructured, bytes, mutate, reduce, tensor_program,
};

fn generated(index: u64) -> Module {
    tensor_program(&mut Unstructured::new(&bytes(3, index)), &Config::default())
}

fn names(program: &Module) -> Vec<&str> {
    let mut names = Vec::new();
    program.functions.iter().for_each(|it| it.body.walk(&mut |op| names.push(op.kind.name())));
    names
}

fn shrunk(program: &Module, holds: impl Fn(&Module) -> bool) -> Module {
    reduce(program, Effort::default(), |it| Ok::<_, Infallible>(holds(it))).unwrap()
}

#[test]
fn any_op_is_cut_out_of_its_program_and_made_small() {
    for index in 0..300 {
        let program = generated(index);
        let ops = program.function(program.entry().unwrap()).body.ops.iter();
        let Some(kept) = ops.map(|op| op.kind.name()).rfind(|name| name.starts_with("stablehlo"))
        else {
            continue;
        };
        let small = shrunk(&program, |it| names(it).contains(&kept));
        let entry = small.function(small.entry().unwrap());
        let work = entry.body.ops.iter().filter(|op| !matches!(op.kind, OpKind::Constant(_)));
        assert!(work.count() <= 3 && small.device_count() <= 2, "{kept} in {program}\n{small}");
    }
}

#[test]
fn a_collective_keeps_the_device_order_that_its_groups_follow() {
    let program = parse(
        r#"sdy.mesh @mesh = <["x"=2, "y"=2], device_ids=[0, 2, 1, 3]>
        func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {
          %0 = sdy.manual_computation(%a) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{}]>] manual_axes={"x"} (%b: tensor<1xf32>) {
            %1 = "stablehlo.all_gather"(%b) <{all_gather_dim = 0 : i64, replica_groups = dense<[[0, 1], [2, 3]]> : tensor<2x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}> : (tensor<1xf32>) -> tensor<2xf32>
            sdy.return %1 : tensor<2xf32>
          } : (tensor<2xf32>) -> tensor<2xf32>
          return %0 : tensor<2xf32>
        }"#,
    )
    .unwrap();
    let small = shrunk(&program, |it| names(it).contains(&"stablehlo.all_gather"));
    assert_eq!(small.meshes[0].device_ids, [0, 2, 1, 3], "{small}");
}

#[test]
fn partial_sums_keep_their_source() {
    let program = parse(
        r#"sdy.mesh @mesh = <["x"=2]>
        func.func @main(%a: tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
            -> (tensor<i32> {sdy.sharding = #sdy.sharding<@mesh, [], unreduced={"x"}>}) {
          %0 = stablehlo.constant dense<0> : tensor<i32>
          %1 = stablehlo.reduce(%a init: %0) applies stablehlo.add across dimensions = [0]
            {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [], unreduced={"x"}>]>} : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
          return %1 : tensor<i32>
        }"#,
    )
    .unwrap();
    let small = shrunk(&program, |it| {
        names(it).contains(&"stablehlo.reduce") && it.to_string().contains("unreduced")
    });
    assert!(small.to_string().contains(r#"[{"x"}]"#), "{small}");
}

#[test]
fn an_op_leaves_its_call_its_loop_and_its_dimensions() {
    let program = parse(
        r#"sdy.mesh @mesh = <["x"=2, "y"=4], device_ids=[7, 6, 5, 4, 3, 2, 1, 0]>
        func.func @main(%a: tensor<16x6xbf16> {sdy.sharding = #sdy.sharding<@mesh, [{"y"}, {"x"}]>}, %go: tensor<i1>) -> tensor<16x6xbf16> {
          %0 = stablehlo.while(%b = %a) : tensor<16x6xbf16> cond { stablehlo.return %go : tensor<i1> } do {
            %1 = func.call @f(%b) : (tensor<16x6xbf16>) -> tensor<16x6xbf16>
            stablehlo.return %1 : tensor<16x6xbf16>
          }
          return %0 : tensor<16x6xbf16>
        }
        func.func private @f(%a: tensor<16x6xbf16>) -> tensor<16x6xbf16> {
          %0 = stablehlo.tanh %a : tensor<16x6xbf16>
          %1 = stablehlo.reverse %0, dims = [0, 1] : tensor<16x6xbf16>
          return %1 : tensor<16x6xbf16>
        }"#,
    )
    .unwrap();
    let small = shrunk(&program, |it| it.to_string().contains("dims = [0"));
    assert_eq!(names(&small), ["stablehlo.reverse"]);
    assert!(small.to_string().contains("dims = [0] : tensor<1xf32>"), "{small}");
    assert!(small.device_count() == 2 && small.meshes[0].device_ids.is_empty());
}

#[test]
fn a_predicate_is_not_trusted() {
    let run = |holds: &dyn Fn(usize) -> bool| {
        let mut asked = 0;
        reduce(&generated(0), Effort::default(), |_| {
            asked += 1;
            Ok::<_, Infallible>(holds(asked))
        })
    };
    assert_eq!(run(&|_| false), Err(ReduceError::NotInteresting));
    assert_eq!(run(&|_| true), Err(ReduceError::AlwaysInteresting));
    assert_eq!(run(&|asked| asked == 1), Err(ReduceError::Flaky));
}

#[test]
fn a_mutant_is_valid_and_has_the_same_ops() {
    let mut changed = 0;
    for index in 0..500 {
        let program = generated(index);
        let mutant = mutate(&program, &mut Unstructured::new(&bytes(4, index)), &Config::default());
        verify(&mutant).unwrap_or_else(|error| panic!("{error}\n{program}"));
        let [before, after] = [&program, &mutant].map(|it| {
            Vec::from_iter(names(it).into_iter().filter(|name| *name != "sdy.sharding_constraint"))
        });
        assert_eq!(before, after);
        changed += usize::from(mutant != program);
    }
    assert!(changed > 400, "{changed}");
}

#[test]
fn a_top_k_keeps_its_comparator_and_random_bits_their_state() {
    for (family, op, kept) in [
        ("top_k_call", "stablehlo.custom_call", "stablehlo.compare GT"),
        ("rng_bit_generator", "stablehlo.rng_bit_generator", "xui64>"),
    ] {
        let mut config = Config::default();
        config.families = vec![family.parse().unwrap()];
        let program = tensor_program(&mut Unstructured::new(&bytes(3, 0)), &config);
        let small = shrunk(&program, |it| names(it).contains(&op)).to_string();
        assert!(small.contains(kept), "{small}");
    }
}

#[test]
fn a_finding_that_needs_a_vast_tensor_is_reduced_in_few_tries() {
    let program = parse(
        "func.func @main(%a: tensor<3145728xf32>) -> tensor<3145728xf32> {
          %0 = stablehlo.negate %a : tensor<3145728xf32>
          return %0 : tensor<3145728xf32>
        }",
    );
    let length =
        |it: &Module| it.functions[0].values.iter().flat_map(|it| it.ty.shape()).max().copied();
    let mut tries = 0;
    let small = reduce(&program.unwrap(), Effort::default(), |it| {
        tries += 1;
        Ok::<_, Infallible>(length(it) > Some(1_000_000))
    });
    assert!(length(&small.unwrap()) < Some(1_200_000) && tries < 100, "{tries}");
}

#[test]
fn a_finding_that_needs_no_vast_tensor_is_tried_on_no_other() {
    let program = parse(
        "func.func @main(%a: tensor<393216x786431xf32>) -> tensor<393216x786431xf32> {
          %0 = stablehlo.negate %a : tensor<393216x786431xf32>
          %1 = stablehlo.sine %0 : tensor<393216x786431xf32>
          return %1 : tensor<393216x786431xf32>
        }",
    );
    let mut large = 0;
    let small = reduce(&program.unwrap(), Effort::default(), |it| {
        let values = it.functions.iter().flat_map(|it| &it.values);
        large += usize::from(values.flat_map(|it| it.ty.shape()).any(|&length| length > 24));
        Ok::<_, Infallible>(it.to_string().contains("sine"))
    });
    assert_eq!((names(&small.unwrap()), large), (vec!["stablehlo.sine"], 1));
}
