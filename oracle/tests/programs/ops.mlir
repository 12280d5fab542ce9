// Each program asserts its own results, which follow from the specification's definitions.

func.func @main() {
  %a = stablehlo.constant dense<[7, -8, 5, -7]> : tensor<4xi4>
  %b = stablehlo.constant dense<[1, -1, 4, 2]> : tensor<4xi4>
  %sum = stablehlo.add %a, %b : tensor<4xi4>
  check.expect_eq_const %sum, dense<[-8, 7, -7, -5]> : tensor<4xi4>
  %quotient = stablehlo.divide %a, %b : tensor<4xi4>
  check.expect_eq_const %quotient, dense<[7, -8, 1, -3]> : tensor<4xi4>
  %shifted = stablehlo.shift_right_logical %a, %b : tensor<4xi4>
  check.expect_eq_const %shifted, dense<[3, 0, 0, 2]> : tensor<4xi4>
  return
}

// -----

func.func @main() {
  // Just above a tie of f32, and on one once it is rounded to f64.
  %large = stablehlo.constant dense<1152921573326323713> : tensor<i64>
  %single = stablehlo.convert %large : (tensor<i64>) -> tensor<f32>
  check.expect_eq_const %single, dense<0x5D800001> : tensor<f32>
  %bytes = stablehlo.bitcast_convert %single : (tensor<f32>) -> tensor<4xui8>
  check.expect_eq_const %bytes, dense<[1, 0, 128, 93]> : tensor<4xui8>
  %odd = stablehlo.constant dense<[0x7FC00000, 3.0]> : tensor<2xf32>
  %coarse = stablehlo.reduce_precision %odd, format = e8m0 : tensor<2xf32>
  %first = stablehlo.slice %coarse [0:1] : (tensor<2xf32>) -> tensor<1xf32>
  check.expect_eq_const %first, dense<0x7F800000> : tensor<1xf32>
  %negative = stablehlo.constant dense<-2.0e7> : tensor<f32>
  %acosh = chlo.acosh %negative : tensor<f32> -> tensor<f32>
  check.expect_almost_eq_const %acosh, dense<0x7FC00000> : tensor<f32>
  return
}

// -----

func.func @main() {
  %x = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %padded = stablehlo.pad %x, %zero, low = [0, -1], high = [0, 1], interior = [0, 1] : (tensor<2x3xi32>, tensor<i32>) -> tensor<2x5xi32>
  check.expect_eq_const %padded, dense<[[0, 2, 0, 3, 0], [0, 5, 0, 6, 0]]> : tensor<2x5xi32>
  %far = stablehlo.constant dense<9> : tensor<i32>
  %corner = stablehlo.dynamic_slice %x, %far, %far, sizes = [1, 2] : (tensor<2x3xi32>, tensor<i32>, tensor<i32>) -> tensor<1x2xi32>
  check.expect_eq_const %corner, dense<[[5, 6]]> : tensor<1x2xi32>
  %at = stablehlo.constant dense<[[2], [-1]]> : tensor<2x1xi32>
  %picked = "stablehlo.gather"(%x, %at) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>}> : (tensor<2x3xi32>, tensor<2x1xi32>) -> tensor<2xi32>
  check.expect_eq_const %picked, dense<[3, 4]> : tensor<2xi32>
  %values, %indices = chlo.top_k(%x, k = 1) : tensor<2x3xi32> -> (tensor<2x1xi32>, tensor<2x1xi32>)
  check.expect_eq_const %indices, dense<2> : tensor<2x1xi32>
  return
}

// -----

func.func @main() {
  %x = stablehlo.constant dense<[[[1.0], [2.0], [3.0]]]> : tensor<1x3x1xf32>
  %w = stablehlo.constant dense<[[[1.0]], [[10.0]]]> : tensor<2x1x1xf32>
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[1, -1]], lhs_dilate = [2], rhs_dilate = [1], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x3x1xf32>, tensor<2x1x1xf32>) -> tensor<1x4x1xf32>
  check.expect_eq_const %y, dense<[[[1.0], [10.0], [2.0], [20.0]]]> : tensor<1x4x1xf32>
  %a = stablehlo.constant dense<[[4.0, 2.0], [2.0, 10.0]]> : tensor<2x2xf32>
  %u = stablehlo.cholesky %a, lower = false : tensor<2x2xf32>
  check.expect_eq_const %u, dense<[[2.0, 1.0], [0.0, 3.0]]> : tensor<2x2xf32>
  %sizes = stablehlo.constant dense<[1, 1]> : tensor<2xi32>
  %experts = stablehlo.constant dense<[[[1.0], [0.0]], [[0.0], [1.0]]]> : tensor<2x2x1xf32>
  %routed = "chlo.ragged_dot"(%a, %experts, %sizes) {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>} : (tensor<2x2xf32>, tensor<2x2x1xf32>, tensor<2xi32>) -> tensor<2x1xf32>
  check.expect_eq_const %routed, dense<[[4.0], [10.0]]> : tensor<2x1xf32>
  return
}

// -----

// A reducer that calls a function, and uses a value from around it.
func.func private @scaled(%a: tensor<i32>, %by: tensor<i32>) -> tensor<i32> {
  %0 = stablehlo.multiply %a, %by : tensor<i32>
  return %0 : tensor<i32>
}
func.func @main() {
  %digits = stablehlo.constant dense<[1, 2, 3]> : tensor<3xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %ten = stablehlo.constant dense<10> : tensor<i32>
  %number = "stablehlo.reduce"(%digits, %zero) <{dimensions = array<i64: 0>}> ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %0 = func.call @scaled(%a, %ten) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %1 = stablehlo.add %0, %b : tensor<i32>
    stablehlo.return %1 : tensor<i32>
  }) : (tensor<3xi32>, tensor<i32>) -> tensor<i32>
  check.expect_eq_const %number, dense<123> : tensor<i32>
  return
}

// -----

// Two replicas: the first sends to the second, which is the root of a sum.
func.func private @each(%x: tensor<1xi32>) -> tensor<1xi32> {
  %token = stablehlo.after_all : !stablehlo.token
  %sent = "stablehlo.send"(%x, %token) {channel_handle = #stablehlo.channel_handle<handle = 0, type = 1>, source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<1xi32>, !stablehlo.token) -> !stablehlo.token
  %got:2 = "stablehlo.recv"(%sent) {channel_handle = #stablehlo.channel_handle<handle = 0, type = 1>, source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (!stablehlo.token) -> (tensor<1xi32>, !stablehlo.token)
  %both = stablehlo.add %x, %got#0 : tensor<1xi32>
  %future = "stablehlo.async_start"(%both) ({
  ^bb0(%inner: tensor<1xi32>):
    %0 = stablehlo.slice %inner [0:1] : (tensor<1xi32>) -> tensor<1xi32>
    "stablehlo.return"(%0) : (tensor<1xi32>) -> ()
  }) : (tensor<1xi32>) -> !stablehlo.future<tensor<1xi32>>
  %done = "stablehlo.async_done"(%future) : (!stablehlo.future<tensor<1xi32>>) -> tensor<1xi32>
  %sum = "stablehlo.collective_reduce"(%done) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %0 = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %0 : tensor<i32>
  }) {replica_groups = dense<[[1, 0]]> : tensor<1x2xi64>} : (tensor<1xi32>) -> tensor<1xi32>
  return %sum : tensor<1xi32>
}
func.func @main() {
  %a = stablehlo.constant dense<1> : tensor<1xi32>
  %b = stablehlo.constant dense<10> : tensor<1xi32>
  %r:2 = "interpreter.run_parallel"(%a, %b) {programs = [[@each], [@each]]} : (tensor<1xi32>, tensor<1xi32>) -> (tensor<1xi32>, tensor<1xi32>)
  check.expect_eq_const %r#0, dense<0> : tensor<1xi32>
  check.expect_eq_const %r#1, dense<12> : tensor<1xi32>
  return
}

// -----

func.func @main() {
  %a = stablehlo.constant dense<[[3.0, 7.0, 7.0, 1.0]]> : tensor<1x4xf32>
  %top:2 = stablehlo.custom_call @mhlo.topk(%a) {mhlo.attributes = {k = 2 : i64, largest = true}} : (tensor<1x4xf32>) -> (tensor<1x2xf32>, tensor<1x2xi32>)
  check.expect_eq_const %top#1, dense<[[1, 2]]> : tensor<1x2xi32>
  %low:2 = stablehlo.custom_call @mhlo.topk(%a) {mhlo.attributes = {k = 2 : i64, largest = false}} : (tensor<1x4xf32>) -> (tensor<1x2xf32>, tensor<1x2xi32>)
  check.expect_eq_const %low#0, dense<[[1.0, 3.0]]> : tensor<1x2xf32>
  return
}
