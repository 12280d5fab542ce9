//! HLO's instructions, each against plainer ones that must mean the same.

use shardcheck_ir::{Layouts, PerDevice, hlo, parse};
use shardcheck_oracle::{Judgement, Options, Reference};

const HEAD: &str = "
plus { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT s = f32[] add(a, b) }
running {
  x = f32[] parameter(0)  c = f32[] parameter(1)  s = f32[] add(x, c)
  ROOT both = (f32[], f32[]) tuple(s, s)
}";

/// Each is the body of an entry computation.
fn judge(devices: &str, source: &str, per_device: &str) -> Judgement {
    let text = |head: &str, body: &str| format!("HloModule m{head}{HEAD}\nENTRY e {{\n{body}\n}}");
    let source = parse(&text("", source)).unwrap();
    let compiled = hlo::parse_per_device(&text(devices, per_device)).unwrap();
    let partition = PerDevice::new(compiled.module, Layouts::of(&source).unwrap());
    Reference::new(&source, &Options::default()).unwrap().judge(&partition)
}

/// `right` agrees with `source`, and no longer does once `edit.0` is replaced by `edit.1`.
fn means(source: &str, right: &str, edit: (&str, &str)) {
    let judgement = judge("", source, right);
    assert!(matches!(judgement, Judgement::Agree(_)), "{judgement:?}");
    assert!(right.contains(edit.0));
    let judgement = judge("", source, &right.replace(edit.0, edit.1));
    assert!(matches!(judgement, Judgement::Wrong(_)), "{judgement:?}");
}

#[test]
fn a_bitcast_follows_both_layouts() {
    means(
        "x = f32[2,3,4] parameter(0)  t = f32[4,2,3] transpose(x), dimensions={2,0,1}
         r = f32[4,6] reshape(t)  u = f32[6,4] transpose(r), dimensions={1,0}",
        "x = f32[2,3,4] parameter(0)  c = f32[2,3,4]{1,0,2} copy(x)  b = f32[6,4]{0,1} bitcast(c)",
        ("{1,0,2}", "{0,1,2}"),
    );
    means(
        "x = s8[2,8] parameter(0)  r = s8[4,4] reshape(x)  b = s32[4] bitcast-convert(r)",
        "x = s8[2,8] parameter(0)  c = s8[2,8]{1,0} copy(x)  b = s32[4] bitcast(c)",
        ("{1,0}", "{0,1}"),
    );
}

/// A gradient is the adjoint of its convolution: both give one inner product.
#[test]
fn cudnns_gradients_are_adjoints() {
    for (groups, kernel) in [(1, "f32[6,3,4]"), (2, "f32[6,3,2]")] {
        let head = format!(
            "x = f32[2,4,10] parameter(0)  w = {kernel} parameter(1)  dy = f32[4,2,6] parameter(2)"
        );
        let window = format!(
            "window={{size=3 stride=2 pad=2_0 rhs_dilate=2}}, dim_labels=bf0_o0i->0bf, feature_group_count={groups}"
        );
        let inner = "lhs_contracting_dims={0,1,2}, rhs_contracting_dims={0,1,2}";
        let source = format!(
            "{head}  y = f32[4,2,6] convolution(x, w), {window}  r = f32[] dot(y, dy), {inner}"
        );
        for (ty, operands, kind, other) in
            [("f32[2,4,10]", "dy, w", "Input", "x"), (kernel, "x, dy", "Filter", "w")]
        {
            let call = format!(
                r#"{head}  g = ({ty}, u8[0]) custom-call({operands}), {window},
                custom_call_target="__cudnn$convBackward{kind}", backend_config={{"conv_result_scale":1}}
                r = f32[] dot(g#0, {other}), {inner}"#
            );
            means(&source, &call, ("pad=2_0", "pad=1_1"));
        }
    }
}

#[test]
fn a_cublas_product_scales_adds_and_rectifies() {
    let head = "a = f32[3,2] parameter(0)  b = f32[2,3] parameter(1)  c = f32[3,3] parameter(2)  v = f32[3] parameter(3)";
    means(
        &format!(
            "{head}  d = f32[3,3] dot(a, b), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}
            twice = f32[3,3] add(d, d)  s = f32[3,3] add(twice, c)
            w = f32[3,3] broadcast(v), dimensions={{0}}  t = f32[3,3] add(s, w)
            z = f32[] constant(0)  zs = f32[3,3] broadcast(z), dimensions={{}}  r = f32[3,3] maximum(t, zs)"
        ),
        &format!(
            r#"{head}  g = f32[3,3]{{0,1}} custom-call(a, b, c, v), custom_call_target="__cublas$lt$matmul",
            backend_config={{"gemm_backend_config":{{"alpha_real":2,"beta":1,"epilogue":"BIAS_RELU",
            "dot_dimension_numbers":{{"lhs_contracting_dimensions":["1"],"rhs_contracting_dimensions":["0"]}}}}}}"#
        ),
        ("{0,1}", "{1,0}"),
    );
}

#[test]
fn a_scan_runs_in_its_direction() {
    let head = "x = f32[5] parameter(0)  z = f32[] constant(0)";
    means(
        &format!("{head}  r = f32[5] reduce-window(x, z), window={{size=5 pad=0_4}}, to_apply=plus"),
        &format!(
            "{head}  s = (f32[5], f32[]) scan(x, z), dimensions={{0}}, num_carries=1, is_reverse=true, to_apply=running
            r = f32[5] copy(s#0)"
        ),
        ("is_reverse=true", "is_reverse=false"),
    );
}

#[test]
fn an_all_to_all_of_a_tuple_sends_each_operand_to_one_device() {
    means(
        "x = f32[2,2] parameter(0), sharding={devices=[2,1]<=[2]}
         t = f32[2,2] copy(x), sharding={devices=[1,2]<=[2]}",
        "x = f32[1,2] parameter(0)
         l = f32[1,1] slice(x), slice={[0:1], [0:1]}  r = f32[1,1] slice(x), slice={[0:1], [1:2]}
         s = ((f32[1,1], f32[1,1]), (f32[1,1], f32[1,1])) all-to-all-start(l, r), channel_id=1, replica_groups={{0,1}}
         a = (f32[1,1], f32[1,1]) all-to-all-done(s)
         c = f32[2,1] concatenate(a#0, a#1), dimensions={0}",
        ("(l, r)", "(r, l)"),
    );
}

#[test]
fn a_recv_waits_only_at_its_end_and_for_its_own_source() {
    let pairs = |text: &str| {
        format!("channel_id=1, frontend_attributes={{_xla_send_recv_source_target_pairs={text}}}")
    };
    let [up, down] = ["{{0,1},{1,2},{2,0}}", "{{0,2},{1,0},{2,1}}"].map(pairs);
    means(
        "x = f32[3] parameter(0), sharding={devices=[3]<=[3]}
         h = f32[2] slice(x), slice={[0:2]}  t = f32[1] slice(x), slice={[2:3]}
         r = f32[3] concatenate(t, h), dimensions={0}, sharding={devices=[3]<=[3]}",
        &format!(
            "x = f32[1] parameter(0)  t = token[] after-all()
            r = (f32[1], u32[], token[]) recv(t), {up}
            d = (f32[1], u32[], token[]) send(x, t), {down}
            u = (f32[1], u32[], token[]) send(x, t), {up}
            got = (f32[1], token[]) recv-done(r), channel_id=1  y = f32[1] copy(got#0)"
        ),
        (&format!("recv(t), {up}"), &format!("recv(t), {down}")),
    );
}

#[test]
fn along_a_chain_each_device_may_receive_before_it_sends() {
    let up = "channel_id=1, frontend_attributes={_xla_send_recv_source_target_pairs={{0,1},{1,2}}}";
    means(
        "x = f32[3] parameter(0), sharding={devices=[3]<=[3]}
         h = f32[2] slice(x), slice={[0:2]}  t = f32[1] constant({0})
         r = f32[3] concatenate(t, h), dimensions={0}, sharding={devices=[3]<=[3]}",
        &format!(
            "x = f32[1] parameter(0)  t = token[] after-all()
            r = (f32[1], u32[], token[]) recv(t), {up}
            got = (f32[1], token[]) recv-done(r), channel_id=1
            s = (f32[1], u32[], token[]) send(x, t), {up}
            y = f32[1] copy(got#0)"
        ),
        ("send(x", "send(got#0"),
    );
}

#[test]
fn a_solve_may_spread_an_infinity_over_its_matrix() {
    let solve = "a = f32[2,2] constant({{1,0},{2,1}})  b = f32[2,3] parameter(0)
        x = f32[2,3] triangular-solve(a, b), left_side=true, lower=true, transpose_a=NO_TRANSPOSE";
    let by_inverse = "inverse = f32[2,2] constant({{1,0},{-2,1}})  b = f32[2,3] parameter(0)
        x = f32[2,3] dot(inverse, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}";
    means(solve, by_inverse, ("-2", "2"));
}

#[test]
fn a_negative_nan_pads_a_top_k_without_being_chosen() {
    let largest = |operand| {
        format!("t = (f32[1], s32[1]) topk({operand}), k=1, largest=true  r = f32[1] copy(t#0)")
    };
    means(
        &format!("x = f32[3] parameter(0)  {}", largest("x")),
        &format!(
            "x = f32[3] parameter(0)  n = f32[] constant(-nan)  p = f32[4] pad(x, n), padding=0_1  {}",
            largest("p")
        ),
        ("-nan", "nan"),
    );
}

#[test]
fn a_dilated_kernel_may_be_filled_with_zeros() {
    let operands =
        "x = f32[1,5,1] parameter(0)  k = f32[2,1,1] parameter(1)  z = f32[] constant(0)";
    means(
        &format!(
            "{operands}  r = f32[1,3,1] convolution(x, k), window={{size=2 rhs_dilate=2}}, dim_labels=b0f_0io->b0f"
        ),
        &format!(
            "{operands}  p = f32[3,1,1] pad(k, z), padding=0_0_1x0_0x0_0
            r = f32[1,3,1] convolution(x, p), window={{size=3}}, dim_labels=b0f_0io->b0f"
        ),
        ("0_0_1x", "0_1_0x"),
    );
}

#[test]
fn devices_may_be_replicas() {
    let source = "x = f32[2] parameter(0), sharding={devices=[2]<=[2]}  z = f32[] constant(0)
        r = f32[] reduce(x, z), dimensions={0}, to_apply=plus";
    let sum = "x = f32[1] parameter(0)  s = f32[] reshape(x)  r = f32[] all-reduce(s), replica_groups={}, to_apply=plus";
    assert!(matches!(judge(", replica_count=2", source, sum), Judgement::Agree(_)));
    assert!(matches!(judge(", num_partitions=2", source, sum), Judgement::Wrong(_)));
    assert!(matches!(judge(", replica_count=3", source, sum), Judgement::Invalid(_)));
}

#[test]
fn a_cause_has_the_instructions_own_name_and_its_python_line() {
    let elided = r#"c = f32[32] constant({...}), metadata={source_file="model.py" source_line=7}"#;
    let Judgement::Inconclusive(causes) = judge("", "c = f32[32] iota(), iota_dimension=0", elided)
    else {
        panic!("it was judged")
    };
    assert_eq!(
        causes[0].to_string(),
        "line 8: in the per-device program, %c is printed as {...}; dump it again with --xla_dump_large_constants (model.py:7)"
    );
}

#[test]
fn the_low_bits_of_a_widened_float_are_free_after_it_has_moved() {
    let product = "x = bf16[4] parameter(0)  y = bf16[4] parameter(1)  p = bf16[4] multiply(x, y)";
    means(
        &format!("{product}  r = bf16[2,2] reshape(p)"),
        &format!(
            "{product}  w = f32[4] convert(p)  m = f32[2,2] reshape(w)  b = s32[2,2] bitcast-convert(m)
            c = s32[] constant(-65536)  d = s32[2,2] broadcast(c), dimensions={{}}  k = s32[2,2] and(b, d)
            f = f32[2,2] bitcast-convert(k)  r = bf16[2,2] convert(f)"
        ),
        ("-65536", "-8388608"),
    );
}

#[test]
fn narrow_integers_travel_in_bytes() {
    means(
        "x = s4[2,4] parameter(0)  r = s4[2,4] reverse(x), dimensions={0}",
        "x = s4[2,4]{1,0:E(4)} parameter(0)  b = s8[2,2] bitcast(x)
         r = s8[2,2] reverse(b), dimensions={0}  u = s4[2,4]{1,0:E(4)} bitcast(r)",
        ("dimensions={0}", "dimensions={1}"),
    );
}
