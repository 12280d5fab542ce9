//! Every check of the verifier refuses something, and says why.

use shardcheck_ir::{FunctionId, MeshId, Module, OpKind, Value, parse, verify};

const MESHES: &str = r#"sdy.mesh @m = <["x"=2, "y"=4]>
sdy.mesh @other = <["p"=8]>
sdy.mesh @one = <[], device_ids=[0]>
"#;

/// The cases of a table: each a line, and below it the end of its message or `ok`.
fn cases(table: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
    std::iter::from_fn(move || {
        let case = lines.next()?;
        Some((case, lines.next().and_then(|line| line.strip_prefix("  ")).expect(case)))
    })
}

fn assert_table(table: &str, program: impl Fn(&str) -> String) {
    let mut wrong = Vec::new();
    for (case, expected) in cases(table) {
        let found = parse(&program(case)).map_or_else(|error| error.to_string(), |_| "ok".into());
        if !found.ends_with(expected) {
            wrong.push(format!("{case}\n  expected: {expected}\n  found: {found}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

/// `2xf32 token -> 2xf32` as operand and result types.
fn signature(text: &str) -> [Vec<String>; 2] {
    let ty = |word: &str| match word {
        "token" => "!stablehlo.token".into(),
        _ if word.starts_with("tuple") => word.into(),
        _ => format!("tensor<{word}>"),
    };
    let (operands, results) = text.split_once("->").expect(text);
    [operands, results].map(|side| side.split_whitespace().map(ty).collect())
}

/// A block that takes `types` as `%STEM0`, `%STEM1`, ..., and those names alone.
fn arguments(stem: &str, types: &[String]) -> [String; 2] {
    let names: Vec<_> = (0..types.len()).map(|index| format!("%{stem}{index}")).collect();
    let typed: Vec<_> = names.iter().zip(types).map(|(name, ty)| format!("{name}: {ty}")).collect();
    [typed.join(", "), names.join(", ")]
}

fn region(text: &str) -> String {
    let [takes, gives] = signature(text);
    let [takes, _] = arguments("b", &takes);
    let [_, names] = arguments("r", &gives);
    let bound = if gives.is_empty() { "" } else { "=" };
    let gives = gives.join(", ");
    format!(
        r#"{{ ^bb0({takes}): {names} {bound} "test.values"() : () -> ({gives})
           "stablehlo.return"({names}) : ({gives}) -> () }}"#
    )
}

/// A line of `ops.txt` as a function round one op in generic form.
fn op_program(case: &str) -> String {
    let mut columns = case.split(" | ");
    let (name, types) = columns.next().and_then(|head| head.split_once(' ')).expect(case);
    let dialect = if name.contains('.') { "" } else { "stablehlo." };
    let (regions, attributes): (Vec<_>, Vec<_>) = columns.partition(|it| it.starts_with('{'));
    let regions: Vec<_> = regions.iter().map(|it| region(it.trim_matches(['{', '}']))).collect();
    let regions = if regions.is_empty() { "".into() } else { format!("({})", regions.join(", ")) };
    let [takes, gives] = signature(types);
    let [typed, operands] = arguments("a", &takes);
    let bound = if gives.is_empty() { "".into() } else { format!("%0:{} =", gives.len()) };
    format!(
        r#"{MESHES} func.func @main({typed}) {{
          {bound} "{dialect}{name}"({operands}) {regions} {{{}}} : ({}) -> ({})
          return
        }}
        func.func private @f(%a: tensor<f32>) -> tensor<f32> {{ return %a : tensor<f32> }}"#,
        attributes.join(", "),
        takes.join(", "),
        gives.join(", ")
    )
}

/// A line of `shardings.txt` as a function of `%a`.
fn sharding_program(case: &str) -> String {
    let (sharding, body) = case.split_once(" | ").unwrap_or((case, ""));
    let attribute = match sharding {
        "none" => "".into(),
        _ => format!("{{sdy.sharding = #sdy.sharding<{sharding}>}}"),
    };
    format!("{MESHES} func.func @main(%a: T {attribute}) {{\n{body}\nreturn\n}}")
        .replace(" T", " tensor<8x8xf32>")
        .replace("(T", "(tensor<8x8xf32>")
}

#[test]
fn ill_formed_ops_are_refused() {
    assert_table(include_str!("ops.txt"), op_program);
}

#[test]
fn ill_formed_shardings_and_collectives_are_refused() {
    assert_table(include_str!("shardings.txt"), sharding_program);
}

#[test]
fn ill_formed_modules_are_refused() {
    assert_table(include_str!("modules.txt"), str::to_owned);
}

#[test]
fn faults_that_only_code_can_make_are_refused() {
    let text = r#"sdy.mesh @m = <["x"=2]>
        func.func @main(%a: tensor<1x2x1xf32>) {
          %0 = sdy.reshard %a <@m, [{}, {"x"}, {}]> : tensor<1x2x1xf32>
          func.call @f() : () -> ()
          %1 = stablehlo.convolution(%a, %a) dim_numbers = [b, 0, f]x[i, 0, o]->[b, 0, f], window = {}
            {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
            : (tensor<1x2x1xf32>, tensor<1x2x1xf32>) -> tensor<1x1x1xf32>
          return
        }
        func.func private @f() { return }"#;
    let refusal = |edit: fn(&mut Module)| {
        let mut module = parse(text).unwrap();
        edit(&mut module);
        verify(&module).unwrap_err().message
    };
    fn op(module: &mut Module, index: usize) -> &mut shardcheck_ir::Op {
        &mut module.functions[0].body.ops[index]
    }
    fn resharded(module: &mut Module) -> &mut Option<shardcheck_ir::Sharding> {
        let result = op(module, 0).results[0];
        &mut module.functions[0].values[result.index()].sharding
    }
    let narrow_window = |module: &mut Module| {
        let OpKind::Convolution(convolution) = &mut op(module, 2).kind else { panic!() };
        convolution.window[0].size = 1;
    };
    for (found, expected) in [
        (
            refusal(|it| op(it, 0).operands[0] = Value(99)),
            "a value is used where it is not defined",
        ),
        (refusal(|it| op(it, 0).results[0] = Value(0)), "a value is defined twice, or has no type"),
        (refusal(|it| *resharded(it) = None), "it needs a sharding"),
        (refusal(|it| resharded(it).as_mut().unwrap().mesh = MeshId(7)), "its mesh does not exist"),
        (refusal(|it| it.meshes[0].axes.clear()), "an axis is not in its mesh"),
        (
            refusal(|it| op(it, 1).kind = OpKind::Call { callee: FunctionId(7) }),
            "its callee does not exist",
        ),
        (refusal(narrow_window), "its window differs from the kernel"),
    ] {
        assert!(found.ends_with(expected), "{found}");
    }
}

#[test]
fn a_manual_computation_without_operands_keeps_its_axes() {
    let text = sharding_program(
        r#"none | sdy.manual_computation() in_shardings=[] out_shardings=[] manual_axes={"y", "q"} () { sdy.return } : () -> ()"#,
    );
    assert!(parse(&text).unwrap().to_string().contains(r#"manual_axes={"y", "q"} ()"#));
}
