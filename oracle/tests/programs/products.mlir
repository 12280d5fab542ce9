// Dots and convolutions.
// Each program asserts its own results, which follow from the specification's definitions.

func.func @main() {
  %a = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %b = stablehlo.constant dense<[[1, 0], [10, -1], [100, 2]]> : tensor<3x2xi32>
  %v = stablehlo.constant dense<[1, -1, 2]> : tensor<3xi32>
  %r0 = "stablehlo.dot"(%a, %b) : (tensor<2x3xi32>, tensor<3x2xi32>) -> tensor<2x2xi32>
  check.expect_eq_const %r0, dense<[[321, 4], [654, 7]]> : tensor<2x2xi32>
  %r1 = "stablehlo.dot"(%a, %v) : (tensor<2x3xi32>, tensor<3xi32>) -> tensor<2xi32>
  check.expect_eq_const %r1, dense<[5, 11]> : tensor<2xi32>
  // Contracting the rows of one with the columns of the other.
  %r2 = "stablehlo.dot_general"(%a, %b) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [1]>} : (tensor<2x3xi32>, tensor<3x2xi32>) -> tensor<3x3xi32>
  check.expect_eq_const %r2, dense<[[1, 6, 108], [2, 15, 210], [3, 24, 312]]> : tensor<3x3xi32>
  // Two contracted dimensions pair up in the order written.
  %r3 = "stablehlo.dot_general"(%a, %b) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0, 1], rhs_contracting_dimensions = [1, 0]>} : (tensor<2x3xi32>, tensor<3x2xi32>) -> tensor<i32>
  check.expect_eq_const %r3, dense<328> : tensor<i32>
  // The batch comes first in the result, wherever the operands have it.
  %r4 = "stablehlo.dot_general"(%a, %b) {dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [1], rhs_batching_dimensions = [0]>} : (tensor<2x3xi32>, tensor<3x2xi32>) -> tensor<3x2x2xi32>
  check.expect_eq_const %r4, dense<[[[1, 0], [4, 0]], [[20, -2], [50, -5]], [[300, 6], [600, 12]]]> : tensor<3x2x2xi32>
  %r5 = "stablehlo.dot_general"(%a, %b) {dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [1], lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (tensor<2x3xi32>, tensor<3x2xi32>) -> tensor<2xi32>
  check.expect_eq_const %r5, dense<[321, 7]> : tensor<2xi32>
  return
}

// -----

// A wider result does not wrap, a complex product does not conjugate, and an empty sum is 0.
func.func @main() {
  %a = stablehlo.constant dense<[100, -128]> : tensor<2xi8>
  %z = stablehlo.constant dense<[(1.0, 2.0), (0.0, 1.0)]> : tensor<2xcomplex<f32>>
  %e = stablehlo.constant dense<1.0> : tensor<2x0xf32>
  %r0 = "stablehlo.dot_general"(%a, %a) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (tensor<2xi8>, tensor<2xi8>) -> tensor<i32>
  check.expect_eq_const %r0, dense<26384> : tensor<i32>
  %r1 = "stablehlo.dot_general"(%z, %z) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (tensor<2xcomplex<f32>>, tensor<2xcomplex<f32>>) -> tensor<complex<f32>>
  check.expect_eq_const %r1, dense<(-4.0, 4.0)> : tensor<complex<f32>>
  %r2 = "stablehlo.dot_general"(%e, %e) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1]>} : (tensor<2x0xf32>, tensor<2x0xf32>) -> tensor<2x2xf32>
  check.expect_eq_const %r2, dense<0.0> : tensor<2x2xf32>
  return
}

// -----

// Each digit of a result is one element of its window.
func.func @main() {
  %x = stablehlo.constant dense<[[[1, 2, 3, 4, 5]]]> : tensor<1x1x5xi32>
  %w = stablehlo.constant dense<[[[10, 1]]]> : tensor<1x1x2xi32>
  %r0 = "stablehlo.convolution"(%x, %w) {dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1 : i64, batch_group_count = 1 : i64} : (tensor<1x1x5xi32>, tensor<1x1x2xi32>) -> tensor<1x1x4xi32>
  check.expect_eq_const %r0, dense<[[[12, 23, 34, 45]]]> : tensor<1x1x4xi32>
  %r1 = "stablehlo.convolution"(%x, %w) {dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, window_strides = array<i64: 2>, padding = dense<[[1, 2]]> : tensor<1x2xi64>, feature_group_count = 1 : i64, batch_group_count = 1 : i64} : (tensor<1x1x5xi32>, tensor<1x1x2xi32>) -> tensor<1x1x4xi32>
  check.expect_eq_const %r1, dense<[[[1, 23, 45, 0]]]> : tensor<1x1x4xi32>
  %r2 = "stablehlo.convolution"(%x, %w) {dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, rhs_dilation = array<i64: 3>, feature_group_count = 1 : i64, batch_group_count = 1 : i64} : (tensor<1x1x5xi32>, tensor<1x1x2xi32>) -> tensor<1x1x2xi32>
  check.expect_eq_const %r2, dense<[[[14, 25]]]> : tensor<1x1x2xi32>
  %r3 = "stablehlo.convolution"(%x, %w) {dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, lhs_dilation = array<i64: 2>, window_strides = array<i64: 3>, feature_group_count = 1 : i64, batch_group_count = 1 : i64} : (tensor<1x1x5xi32>, tensor<1x1x2xi32>) -> tensor<1x1x3xi32>
  check.expect_eq_const %r3, dense<[[[10, 3, 40]]]> : tensor<1x1x3xi32>
  %r4 = "stablehlo.convolution"(%x, %w) {dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, window_reversal = array<i1: true>, padding = dense<[[-2, 0]]> : tensor<1x2xi64>, feature_group_count = 1 : i64, batch_group_count = 1 : i64} : (tensor<1x1x5xi32>, tensor<1x1x2xi32>) -> tensor<1x1x2xi32>
  check.expect_eq_const %r4, dense<[[[43, 54]]]> : tensor<1x1x2xi32>
  return
}

// -----

// Groups of features, and of the batch: each meets its own share of the output features.
func.func @main() {
  %x = stablehlo.constant dense<[[[1], [2], [3], [4]]]> : tensor<1x4x1xi32>
  %w = stablehlo.constant dense<[[[10], [1]], [[1000], [100]]]> : tensor<2x2x1xi32>
  %y = stablehlo.constant dense<[[[1]], [[2]], [[3]], [[4]]]> : tensor<4x1x1xi32>
  %k = stablehlo.constant dense<[[[10]], [[100]]]> : tensor<2x1x1xi32>
  %r0 = "stablehlo.convolution"(%x, %w) {dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 2 : i64, batch_group_count = 1 : i64} : (tensor<1x4x1xi32>, tensor<2x2x1xi32>) -> tensor<1x2x1xi32>
  check.expect_eq_const %r0, dense<[[[12], [3400]]]> : tensor<1x2x1xi32>
  %r1 = "stablehlo.convolution"(%y, %k) {dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1 : i64, batch_group_count = 2 : i64} : (tensor<4x1x1xi32>, tensor<2x1x1xi32>) -> tensor<2x2x1xi32>
  check.expect_eq_const %r1, dense<[[[10], [300]], [[20], [400]]]> : tensor<2x2x1xi32>
  return
}

// -----

// Two spatial dimensions, which the result has the other way round.
func.func @main() {
  %x = stablehlo.constant dense<[[[[1], [2], [3]], [[4], [5], [6]]]]> : tensor<1x2x3x1xi32>
  %w = stablehlo.constant dense<[[[[1000]], [[100]]], [[[10]], [[1]]]]> : tensor<2x2x1x1xi32>
  %r0 = "stablehlo.convolution"(%x, %w) {dimension_numbers = #stablehlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, f, 1, 0]>, feature_group_count = 1 : i64, batch_group_count = 1 : i64} : (tensor<1x2x3x1xi32>, tensor<2x2x1x1xi32>) -> tensor<1x1x2x1xi32>
  check.expect_eq_const %r0, dense<[[[[1245], [2356]]]]> : tensor<1x1x2x1xi32>
  return
}
