// Gathers, scatters, and slices at computed places.
// Each program asserts its own results, which follow from the specification's definitions.

// An element is its row and its column, counted from 1.
func.func @main() {
  %x = stablehlo.constant dense<[[11, 12, 13, 14], [21, 22, 23, 24], [31, 32, 33, 34]]> : tensor<3x4xi32>
  %at = stablehlo.constant dense<[2, 0]> : tensor<2xi32>
  %pairs = stablehlo.constant dense<[[9, 1], [-5, 1]]> : tensor<2x2xi32>
  %huge = stablehlo.constant dense<4294967295> : tensor<1xui32>
  %sizes = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %r0 = "stablehlo.gather"(%x, %at) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 4>} : (tensor<3x4xi32>, tensor<2xi32>) -> tensor<2x4xi32>
  check.expect_eq_const %r0, dense<[[31, 32, 33, 34], [11, 12, 13, 14]]> : tensor<2x4xi32>
  %r1 = "stablehlo.gather"(%x, %at) {dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 1>, slice_sizes = array<i64: 2, 1>} : (tensor<3x4xi32>, tensor<2xi32>) -> tensor<2x2xi32>
  check.expect_eq_const %r1, dense<[[13, 11], [23, 21]]> : tensor<2x2xi32>
  // An index is (column, row), and is clamped so that the whole slice fits.
  %r2 = "stablehlo.gather"(%x, %pairs) {dimension_numbers = #stablehlo.gather<offset_dims = [1, 2], start_index_map = [1, 0], index_vector_dim = 1>, slice_sizes = array<i64: 2, 2>} : (tensor<3x4xi32>, tensor<2x2xi32>) -> tensor<2x2x2xi32>
  check.expect_eq_const %r2, dense<[[[23, 24], [33, 34]], [[21, 22], [31, 32]]]> : tensor<2x2x2xi32>
  // The index vectors are the columns: (9, -5) and (1, 1).
  %r3 = "stablehlo.gather"(%x, %pairs) {dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 0>, slice_sizes = array<i64: 1, 1>} : (tensor<3x4xi32>, tensor<2x2xi32>) -> tensor<2xi32>
  check.expect_eq_const %r3, dense<[31, 22]> : tensor<2xi32>
  // An unsigned index is never negative.
  %r4 = "stablehlo.gather"(%x, %huge) {dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1, 2>} : (tensor<3x4xi32>, tensor<1xui32>) -> tensor<2xi32>
  check.expect_eq_const %r4, dense<[31, 32]> : tensor<2xi32>
  %r5 = "stablehlo.dynamic_gather"(%x, %at, %sizes) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>} : (tensor<3x4xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x2xi32>
  check.expect_eq_const %r5, dense<[[31, 32], [11, 12]]> : tensor<2x2xi32>
  return
}

// -----

// Repeated indices accumulate, and those out of range are dropped, not clamped.
func.func @main() {
  %x = stablehlo.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %at = stablehlo.constant dense<[2, -1, 0, 2, 4]> : tensor<5xi32>
  %new = stablehlo.constant dense<[10, 20, 300, 4000, 50]> : tensor<5xi32>
  %r0 = "stablehlo.scatter"(%x, %at, %new) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (tensor<4xi32>, tensor<5xi32>, tensor<5xi32>) -> tensor<4xi32>
  check.expect_eq_const %r0, dense<[301, 2, 4013, 4]> : tensor<4xi32>
  %r1 = "stablehlo.scatter"(%x, %at, %new) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.maximum %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (tensor<4xi32>, tensor<5xi32>, tensor<5xi32>) -> tensor<4xi32>
  check.expect_eq_const %r1, dense<[300, 2, 4000, 4]> : tensor<4xi32>
  return
}

// -----

// The region takes the old value first. The updates' columns are the windows.
func.func @main() {
  %x = stablehlo.constant dense<[[11, 12, 13, 14], [21, 22, 23, 24], [31, 32, 33, 34]]> : tensor<3x4xi32>
  %at = stablehlo.constant dense<[[0, 2], [2, 1]]> : tensor<2x2xi32>
  %new = stablehlo.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %rows = stablehlo.constant dense<[[3], [0], [1]]> : tensor<3x1xi32>
  %each = stablehlo.constant dense<[7, 8, 9]> : tensor<3xi32>
  %r1 = "stablehlo.scatter"(%x, %at, %new) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.subtract %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>} : (tensor<3x4xi32>, tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<3x4xi32>
  check.expect_eq_const %r1, dense<[[11, 12, 12, 11], [21, 22, 23, 24], [31, 30, 29, 34]]> : tensor<3x4xi32>
  // Along a batching dimension, each row has its own index.
  %r2 = "stablehlo.scatter"(%x, %rows, %each) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    stablehlo.return %q : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 1>} : (tensor<3x4xi32>, tensor<3x1xi32>, tensor<3xi32>) -> tensor<3x4xi32>
  check.expect_eq_const %r2, dense<[[11, 12, 13, 7], [8, 22, 23, 24], [31, 9, 33, 34]]> : tensor<3x4xi32>
  return
}

// -----

// Two inputs at once.
func.func @main() {
  %a = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %b = stablehlo.constant dense<[3, 4]> : tensor<2xi32>
  %at = stablehlo.constant dense<1> : tensor<1xi32>
  %u = stablehlo.constant dense<10> : tensor<1xi32>
  %w = stablehlo.constant dense<100> : tensor<1xi32>
  %r0:2 = "stablehlo.scatter"(%a, %b, %at, %u, %w) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>, %s: tensor<i32>, %t: tensor<i32>):
    %v = stablehlo.add %p, %s : tensor<i32>
    %m = stablehlo.multiply %q, %t : tensor<i32>
    stablehlo.return %v, %m : tensor<i32>, tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (tensor<2xi32>, tensor<2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> (tensor<2xi32>, tensor<2xi32>)
  check.expect_eq_const %r0#0, dense<[1, 12]> : tensor<2xi32>
  check.expect_eq_const %r0#1, dense<[3, 400]> : tensor<2xi32>
  return
}

// -----

func.func @main() {
  %x = stablehlo.constant dense<[[11, 12, 13, 14], [21, 22, 23, 24], [31, 32, 33, 34]]> : tensor<3x4xi32>
  %patch = stablehlo.constant dense<[[0, -1]]> : tensor<1x2xi32>
  %low = stablehlo.constant dense<-3> : tensor<i32>
  %high = stablehlo.constant dense<3> : tensor<i32>
  %r0 = "stablehlo.dynamic_update_slice"(%x, %patch, %low, %high) : (tensor<3x4xi32>, tensor<1x2xi32>, tensor<i32>, tensor<i32>) -> tensor<3x4xi32>
  check.expect_eq_const %r0, dense<[[11, 12, 0, -1], [21, 22, 23, 24], [31, 32, 33, 34]]> : tensor<3x4xi32>
  %r1 = "stablehlo.dynamic_slice"(%x, %high, %low) {slice_sizes = array<i64: 2, 1>} : (tensor<3x4xi32>, tensor<i32>, tensor<i32>) -> tensor<2x1xi32>
  check.expect_eq_const %r1, dense<[[21], [31]]> : tensor<2x1xi32>
  return
}
