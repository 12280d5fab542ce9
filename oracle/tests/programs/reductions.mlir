// Reductions, windows, sorts and batch norms.
// Each program asserts its own results, which follow from the specification's definitions.

func.func @main() {
  %x = stablehlo.constant dense<[[1, -2, 3], [40, 50, -60]]> : tensor<2x3xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %none = stablehlo.constant dense<5> : tensor<0x2xi32>
  %bytes = stablehlo.constant dense<[100, 100]> : tensor<2xi8>
  %nil = stablehlo.constant dense<0> : tensor<i8>
  %r0 = "stablehlo.reduce"(%x, %zero) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {dimensions = array<i64: 0>} : (tensor<2x3xi32>, tensor<i32>) -> tensor<3xi32>
  check.expect_eq_const %r0, dense<[41, 48, -57]> : tensor<3xi32>
  %r1 = "stablehlo.reduce"(%x, %one) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.multiply %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {dimensions = array<i64: 1, 0>} : (tensor<2x3xi32>, tensor<i32>) -> tensor<i32>
  check.expect_eq_const %r1, dense<720000> : tensor<i32>
  %r2 = "stablehlo.reduce"(%none, %one) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.multiply %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {dimensions = array<i64: 0>} : (tensor<0x2xi32>, tensor<i32>) -> tensor<2xi32>
  check.expect_eq_const %r2, dense<1> : tensor<2xi32>
  // The region is wider than the input, so the sum does not wrap.
  %r3 = "stablehlo.reduce"(%bytes, %nil) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {dimensions = array<i64: 0>} : (tensor<2xi8>, tensor<i8>) -> tensor<i32>
  check.expect_eq_const %r3, dense<200> : tensor<i32>
  return
}

// -----

// The greatest element with its index, and a maximum that meets a NaN.
func.func @main() {
  %x = stablehlo.constant dense<[3, 9, -1, 4]> : tensor<4xi32>
  %at = stablehlo.constant dense<[0, 1, 2, 3]> : tensor<4xi32>
  %least = stablehlo.constant dense<-99> : tensor<i32>
  %f = stablehlo.constant dense<[[1.0, 0x7FC00000], [-3.0, -2.0]]> : tensor<2x2xf32>
  %bottom = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %r0:2 = "stablehlo.reduce"(%x, %at, %least, %least) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>, %s: tensor<i32>, %t: tensor<i32>):
    %c = stablehlo.compare GT, %p, %s : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %v = stablehlo.select %c, %p, %s : tensor<i1>, tensor<i32>
    %i = stablehlo.select %c, %q, %t : tensor<i1>, tensor<i32>
    stablehlo.return %v, %i : tensor<i32>, tensor<i32>
  }) {dimensions = array<i64: 0>} : (tensor<4xi32>, tensor<4xi32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  check.expect_eq_const %r0#0, dense<9> : tensor<i32>
  check.expect_eq_const %r0#1, dense<1> : tensor<i32>
  %r1 = "stablehlo.reduce"(%f, %bottom) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %v = stablehlo.maximum %p, %q : tensor<f32>
    stablehlo.return %v : tensor<f32>
  }) {dimensions = array<i64: 1>} : (tensor<2x2xf32>, tensor<f32>) -> tensor<2xf32>
  check.expect_almost_eq_const %r1, dense<[0x7FC00000, -2.0]> : tensor<2xf32>
  return
}

// -----

// Each digit of a sum says whether one element is in its window.
func.func @main() {
  %x = stablehlo.constant dense<[1, 10, 100, 1000, 10000]> : tensor<5xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %m = stablehlo.constant dense<[[-5, -1, -7], [-2, -9, -8]]> : tensor<2x3xi32>
  %least = stablehlo.constant dense<-99> : tensor<i32>
  %r0 = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {window_dimensions = array<i64: 3>, window_strides = array<i64: 2>, padding = dense<[[2, 1]]> : tensor<1x2xi64>} : (tensor<5xi32>, tensor<i32>) -> tensor<3xi32>
  check.expect_eq_const %r0, dense<[1, 111, 11100]> : tensor<3xi32>
  %r1 = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {window_dimensions = array<i64: 2>, window_dilations = array<i64: 3>} : (tensor<5xi32>, tensor<i32>) -> tensor<2xi32>
  check.expect_eq_const %r1, dense<[1001, 10010]> : tensor<2xi32>
  %r2 = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {window_dimensions = array<i64: 3>, base_dilations = array<i64: 2>, window_strides = array<i64: 3>} : (tensor<5xi32>, tensor<i32>) -> tensor<3xi32>
  check.expect_eq_const %r2, dense<[11, 100, 11000]> : tensor<3xi32>
  // Padding holds the initial value.
  %r3 = "stablehlo.reduce_window"(%m, %least) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.maximum %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {window_dimensions = array<i64: 2, 2>, padding = dense<[[0, 0], [0, 2]]> : tensor<2x2xi64>} : (tensor<2x3xi32>, tensor<i32>) -> tensor<1x4xi32>
  check.expect_eq_const %r3, dense<[[-1, -1, -7, -99]]> : tensor<1x4xi32>
  return
}

// -----

// Windows that choose one element add up. GE keeps the first of equals, and GT the last.
func.func @main() {
  %x = stablehlo.constant dense<[1, 8, 3, 3, 2]> : tensor<5xi32>
  %source = stablehlo.constant dense<[1, 10, 100, 1000]> : tensor<4xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %negative = stablehlo.constant dense<[-4, -6, -5]> : tensor<3xi32>
  %pair = stablehlo.constant dense<[1, 10]> : tensor<2xi32>
  %r0 = "stablehlo.select_and_scatter"(%x, %source, %zero) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.compare GE, %p, %q : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %v : tensor<i1>
  }, {
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {window_dimensions = array<i64: 2>} : (tensor<5xi32>, tensor<4xi32>, tensor<i32>) -> tensor<5xi32>
  check.expect_eq_const %r0, dense<[0, 11, 100, 1000, 0]> : tensor<5xi32>
  %r1 = "stablehlo.select_and_scatter"(%x, %source, %zero) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.compare GT, %p, %q : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %v : tensor<i1>
  }, {
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {window_dimensions = array<i64: 2>} : (tensor<5xi32>, tensor<4xi32>, tensor<i32>) -> tensor<5xi32>
  check.expect_eq_const %r1, dense<[0, 11, 0, 1100, 0]> : tensor<5xi32>
  // Padding is never chosen.
  %r2 = "stablehlo.select_and_scatter"(%negative, %pair, %zero) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.compare GE, %p, %q : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %v : tensor<i1>
  }, {
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {window_dimensions = array<i64: 2>, window_strides = array<i64: 2>, padding = dense<[[1, 0]]> : tensor<1x2xi64>} : (tensor<3xi32>, tensor<2xi32>, tensor<i32>) -> tensor<3xi32>
  check.expect_eq_const %r2, dense<[1, 0, 10]> : tensor<3xi32>
  return
}

// -----

func.func @main() {
  %keys = stablehlo.constant dense<[[5, 1, 5], [2, 7, 0]]> : tensor<2x3xi32>
  %tags = stablehlo.constant dense<[[0, 1, 2], [3, 4, 5]]> : tensor<2x3xi32>
  %f = stablehlo.constant dense<[0x7FC00000, 0.0, -0.0, 0xFF800000, 1.0]> : tensor<5xf32>
  // A stable sort keeps equal keys in order.
  %r0:2 = "stablehlo.sort"(%keys, %tags) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>, %s: tensor<i32>, %t: tensor<i32>):
    %v = stablehlo.compare GT, %p, %q : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %v : tensor<i1>
  }) {dimension = 1 : i64, is_stable = true} : (tensor<2x3xi32>, tensor<2x3xi32>) -> (tensor<2x3xi32>, tensor<2x3xi32>)
  check.expect_eq_const %r0#0, dense<[[5, 5, 1], [7, 2, 0]]> : tensor<2x3xi32>
  check.expect_eq_const %r0#1, dense<[[0, 2, 1], [4, 3, 5]]> : tensor<2x3xi32>
  %r1 = "stablehlo.sort"(%keys) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.compare LT, %p, %q : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %v : tensor<i1>
  }) {dimension = -2 : i64} : (tensor<2x3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %r1, dense<[[2, 1, 0], [5, 7, 5]]> : tensor<2x3xi32>
  // The total order has -0 before +0, and a positive NaN last.
  %r2 = "stablehlo.sort"(%f) ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %v = stablehlo.compare LT, %p, %q, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %v : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<5xf32>) -> tensor<5xf32>
  %r3 = "stablehlo.bitcast_convert"(%r2) : (tensor<5xf32>) -> tensor<5xui32>
  check.expect_eq_const %r3, dense<[0xFF800000, 0x80000000, 0, 0x3F800000, 0x7FC00000]> : tensor<5xui32>
  // Of equal elements, the earlier comes first.
  %r4:2 = "chlo.top_k"(%keys) {k = 2 : i64} : (tensor<2x3xi32>) -> (tensor<2x2xi32>, tensor<2x2xi32>)
  check.expect_eq_const %r4#0, dense<[[5, 5], [7, 2]]> : tensor<2x2xi32>
  check.expect_eq_const %r4#1, dense<[[0, 2], [1, 0]]> : tensor<2x2xi32>
  %r5 = "stablehlo.map"(%keys, %tags) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.subtract %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {dimensions = array<i64: 0, 1>} : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %r5, dense<[[5, 0, 3], [-1, 3, -5]]> : tensor<2x3xi32>
  return
}

// -----

// The features have means 4 and 10 and variances 9 and 9, so with epsilon each deviation is 4.
func.func @main() {
  %x = stablehlo.constant dense<[[1.0, 13.0], [7.0, 7.0]]> : tensor<2x2xf32>
  %scale = stablehlo.constant dense<[4.0, 8.0]> : tensor<2xf32>
  %offset = stablehlo.constant dense<[0.5, -1.0]> : tensor<2xf32>
  %mean = stablehlo.constant dense<[1.0, 3.0]> : tensor<2xf32>
  %variance = stablehlo.constant dense<[9.0, 57.0]> : tensor<2xf32>
  %dy = stablehlo.constant dense<[[2.0, 1.0], [0.0, 1.0]]> : tensor<2x2xf32>
  %r0:3 = "stablehlo.batch_norm_training"(%x, %scale, %offset) {epsilon = 7.0 : f32, feature_index = 1 : i64} : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>)
  check.expect_almost_eq_const %r0#0, dense<[[-2.5, 5.0], [3.5, -7.0]]> : tensor<2x2xf32>
  check.expect_eq_const %r0#1, dense<[4.0, 10.0]> : tensor<2xf32>
  check.expect_eq_const %r0#2, dense<[9.0, 9.0]> : tensor<2xf32>
  %r1 = "stablehlo.batch_norm_inference"(%x, %scale, %offset, %mean, %variance) {epsilon = 7.0 : f32, feature_index = 1 : i64} : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  check.expect_almost_eq_const %r1, dense<[[0.5, 9.0], [6.5, 3.0]]> : tensor<2x2xf32>
  // scale / 4 * (dy - mean(dy) - (x - mean) * mean(dy * (x - mean)) / 16)
  %r2:3 = "stablehlo.batch_norm_grad"(%x, %scale, %r0#1, %r0#2, %dy) {epsilon = 7.0 : f32, feature_index = 1 : i64} : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>)
  check.expect_almost_eq_const %r2#0, dense<[[0.4375, 0.0], [-0.4375, 0.0]]> : tensor<2x2xf32>
  check.expect_almost_eq_const %r2#1, dense<[-1.5, 0.0]> : tensor<2xf32>
  check.expect_eq_const %r2#2, dense<[2.0, 2.0]> : tensor<2xf32>
  return
}
