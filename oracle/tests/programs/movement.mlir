// Ops that only move elements, with static and with computed attributes.
// Each program asserts its own results, which follow from the specification's definitions.

func.func @main() {
  %x = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %v = stablehlo.constant dense<[[7], [8]]> : tensor<2x1xi32>
  %r0 = "stablehlo.reshape"(%x) : (tensor<2x3xi32>) -> tensor<3x2xi32>
  check.expect_eq_const %r0, dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
  %r1 = "stablehlo.broadcast_in_dim"(%x) {broadcast_dimensions = array<i64: 2, 0>} : (tensor<2x3xi32>) -> tensor<3x1x2xi32>
  check.expect_eq_const %r1, dense<[[[1, 4]], [[2, 5]], [[3, 6]]]> : tensor<3x1x2xi32>
  %r2 = "stablehlo.transpose"(%r1) {permutation = array<i64: 1, 2, 0>} : (tensor<3x1x2xi32>) -> tensor<1x2x3xi32>
  check.expect_eq_const %r2, dense<[[[1, 2, 3], [4, 5, 6]]]> : tensor<1x2x3xi32>
  %r3 = "stablehlo.reverse"(%x) {dimensions = array<i64: 1>} : (tensor<2x3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %r3, dense<[[3, 2, 1], [6, 5, 4]]> : tensor<2x3xi32>
  %r4 = "stablehlo.slice"(%x) {start_indices = array<i64: 1, 0>, limit_indices = array<i64: 2, 3>, strides = array<i64: 1, 2>} : (tensor<2x3xi32>) -> tensor<1x2xi32>
  check.expect_eq_const %r4, dense<[[4, 6]]> : tensor<1x2xi32>
  %r5 = "stablehlo.concatenate"(%v, %x, %v) {dimension = 1 : i64} : (tensor<2x1xi32>, tensor<2x3xi32>, tensor<2x1xi32>) -> tensor<2x5xi32>
  check.expect_eq_const %r5, dense<[[7, 1, 2, 3, 7], [8, 4, 5, 6, 8]]> : tensor<2x5xi32>
  %r6 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> tensor<2x2xf32>
  check.expect_eq_const %r6, dense<[[0.0, 0.0], [1.0, 1.0]]> : tensor<2x2xf32>
  %r7 = "stablehlo.get_dimension_size"(%x) {dimension = 1 : i64} : (tensor<2x3xi32>) -> tensor<i32>
  check.expect_eq_const %r7, dense<3> : tensor<i32>
  return
}

// -----

func.func @main() {
  %v = stablehlo.constant dense<[1, 2, 3]> : tensor<3xi32>
  %nine = stablehlo.constant dense<9> : tensor<i32>
  %shape = stablehlo.constant dense<[2, 3]> : tensor<2xi32>
  %column = stablehlo.constant dense<[3, 1]> : tensor<2xi32>
  %zero = stablehlo.constant dense<0> : tensor<1xi32>
  %one = stablehlo.constant dense<1> : tensor<1xi32>
  %two = stablehlo.constant dense<2> : tensor<1xi32>
  %three = stablehlo.constant dense<3> : tensor<1xi32>
  %r0 = "stablehlo.dynamic_iota"(%shape) {iota_dimension = 1 : i64} : (tensor<2xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %r0, dense<[[0, 1, 2], [0, 1, 2]]> : tensor<2x3xi32>
  %r1 = "stablehlo.dynamic_broadcast_in_dim"(%v, %shape) {broadcast_dimensions = array<i64: 1>} : (tensor<3xi32>, tensor<2xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %r1, dense<[[1, 2, 3], [1, 2, 3]]> : tensor<2x3xi32>
  %r2 = "stablehlo.dynamic_reshape"(%v, %column) : (tensor<3xi32>, tensor<2xi32>) -> tensor<3x1xi32>
  check.expect_eq_const %r2, dense<[[1], [2], [3]]> : tensor<3x1xi32>
  %r3 = "stablehlo.dynamic_pad"(%v, %nine, %two, %zero, %one) : (tensor<3xi32>, tensor<i32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<7xi32>
  check.expect_eq_const %r3, dense<[9, 9, 1, 9, 2, 9, 3]> : tensor<7xi32>
  %r4 = "stablehlo.real_dynamic_slice"(%v, %zero, %three, %two) : (tensor<3xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  check.expect_eq_const %r4, dense<[1, 3]> : tensor<2xi32>
  return
}

// -----

func.func @shifts() {
  %x = stablehlo.constant dense<[[1, 2, 3, 4]]> : tensor<1x4xi32>
  %fill = stablehlo.constant dense<9> : tensor<i32>
  %right = stablehlo.custom_call @_SPMDInternalOp_RotateRight(%x) {backend_config = "dimension=1,amount=5"} : (tensor<1x4xi32>) -> tensor<1x4xi32>
  check.expect_eq_const %right, dense<[[4, 1, 2, 3]]> : tensor<1x4xi32>
  %turned:4 = stablehlo.custom_call @_SPMDInternalOp_MultiRotate(%x) {backend_config = "dimension=1,left_amount=2,right_amount=1,bufferize=0"}
    : (tensor<1x4xi32>) -> (tensor<1x4xi32>, tensor<1x4xi32>, tensor<1x4xi32>, tensor<1x4xi32>)
  check.expect_eq_const %turned#0, dense<[[3, 4, 1, 2]]> : tensor<1x4xi32>
  check.expect_eq_const %turned#3, dense<[[4, 1, 2, 3]]> : tensor<1x4xi32>
  %wrapped = stablehlo.custom_call @_SPMDInternalOp_Wrap(%x) {backend_config = "dimension=1,left_amount=1,right_amount=2"} : (tensor<1x4xi32>) -> tensor<1x7xi32>
  check.expect_eq_const %wrapped, dense<[[4, 1, 2, 3, 4, 1, 2]]> : tensor<1x7xi32>
  %padded:2 = stablehlo.custom_call @_SPMDInternalOp_MultiPad(%x, %fill) {backend_config = "dimension=1,amt=1,bufferize=0"}
    : (tensor<1x4xi32>, tensor<i32>) -> (tensor<1x5xi32>, tensor<1x5xi32>)
  check.expect_eq_const %padded#0, dense<[[9, 1, 2, 3, 4]]> : tensor<1x5xi32>
  check.expect_eq_const %padded#1, dense<[[1, 2, 3, 4, 9]]> : tensor<1x5xi32>
  %cut:2 = stablehlo.custom_call @_SPMDInternalOp_MultiSlice(%x) {backend_config = "dimension=1,amount=1,start_indices=[0, 1],limit_indices=[1, 3],strides=[1, 1],bufferize=1"}
    : (tensor<1x4xi32>) -> (tensor<1x2xi32>, tensor<1x2xi32>)
  check.expect_eq_const %cut#0, dense<[[2, 3]]> : tensor<1x2xi32>
  check.expect_eq_const %cut#1, dense<[[3, 4]]> : tensor<1x2xi32>
  return
}
