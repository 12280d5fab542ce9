// Factorisations, solves and Fourier transforms. No routine may read an entry of 99.
// Each program asserts its own results, which follow from the specification's definitions.

func.func @main() {
  %a = stablehlo.constant dense<[[4.0, 99.0, 99.0], [2.0, 10.0, 99.0], [-4.0, 1.0, 30.0]]> : tensor<3x3xf32>
  %h = stablehlo.constant dense<[[(1.0, 0.0), (0.0, -2.0)], [(0.0, 2.0), (13.0, 0.0)]]> : tensor<2x2xcomplex<f32>>
  %batch = stablehlo.constant dense<[[[9.0]], [[0.25]]]> : tensor<2x1x1xf32>
  %r0 = "stablehlo.cholesky"(%a) {lower = true} : (tensor<3x3xf32>) -> tensor<3x3xf32>
  check.expect_eq_const %r0, dense<[[2.0, 0.0, 0.0], [1.0, 3.0, 0.0], [-2.0, 1.0, 5.0]]> : tensor<3x3xf32>
  %r1 = "stablehlo.cholesky"(%h) {lower = true} : (tensor<2x2xcomplex<f32>>) -> tensor<2x2xcomplex<f32>>
  check.expect_almost_eq_const %r1, dense<[[(1.0, 0.0), (0.0, 0.0)], [(0.0, 2.0), (3.0, 0.0)]]> : tensor<2x2xcomplex<f32>>
  %r2 = "stablehlo.cholesky"(%h) {lower = false} : (tensor<2x2xcomplex<f32>>) -> tensor<2x2xcomplex<f32>>
  check.expect_almost_eq_const %r2, dense<[[(1.0, 0.0), (0.0, -2.0)], [(0.0, 0.0), (3.0, 0.0)]]> : tensor<2x2xcomplex<f32>>
  %r3 = "stablehlo.cholesky"(%batch) {lower = false} : (tensor<2x1x1xf32>) -> tensor<2x1x1xf32>
  check.expect_eq_const %r3, dense<[[[3.0]], [[0.5]]]> : tensor<2x1x1xf32>
  return
}

// -----

func.func @main() {
  %l = stablehlo.constant dense<[[2.0, 99.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %u = stablehlo.constant dense<[[2.0, 3.0], [99.0, 4.0]]> : tensor<2x2xf32>
  %column = stablehlo.constant dense<[[2.0], [8.0]]> : tensor<2x1xf32>
  %row = stablehlo.constant dense<[[2.0, 8.0]]> : tensor<1x2xf32>
  %i = stablehlo.constant dense<(0.0, 2.0)> : tensor<1x1xcomplex<f32>>
  %four = stablehlo.constant dense<(4.0, 0.0)> : tensor<1x1xcomplex<f32>>
  %r1 = "stablehlo.triangular_solve"(%l, %column) {left_side = true, lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<2x2xf32>, tensor<2x1xf32>) -> tensor<2x1xf32>
  check.expect_eq_const %r1, dense<[[1.0], [1.25]]> : tensor<2x1xf32>
  %r2 = "stablehlo.triangular_solve"(%l, %column) {left_side = true, lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose TRANSPOSE>} : (tensor<2x2xf32>, tensor<2x1xf32>) -> tensor<2x1xf32>
  check.expect_eq_const %r2, dense<[[-2.0], [2.0]]> : tensor<2x1xf32>
  %r3 = "stablehlo.triangular_solve"(%u, %column) {left_side = true, lower = false, unit_diagonal = true, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<2x2xf32>, tensor<2x1xf32>) -> tensor<2x1xf32>
  check.expect_eq_const %r3, dense<[[-22.0], [8.0]]> : tensor<2x1xf32>
  %r4 = "stablehlo.triangular_solve"(%l, %row) {left_side = false, lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<2x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  check.expect_eq_const %r4, dense<[[-2.0, 2.0]]> : tensor<1x2xf32>
  %r5 = "stablehlo.triangular_solve"(%u, %row) {left_side = false, lower = false, unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<2x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  check.expect_eq_const %r5, dense<[[1.0, 1.25]]> : tensor<1x2xf32>
  %r6 = "stablehlo.triangular_solve"(%i, %four) {left_side = true, lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose TRANSPOSE>} : (tensor<1x1xcomplex<f32>>, tensor<1x1xcomplex<f32>>) -> tensor<1x1xcomplex<f32>>
  check.expect_almost_eq_const %r6, dense<(0.0, -2.0)> : tensor<1x1xcomplex<f32>>
  %r7 = "stablehlo.triangular_solve"(%i, %four) {left_side = true, lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose ADJOINT>} : (tensor<1x1xcomplex<f32>>, tensor<1x1xcomplex<f32>>) -> tensor<1x1xcomplex<f32>>
  check.expect_almost_eq_const %r7, dense<(0.0, 2.0)> : tensor<1x1xcomplex<f32>>
  return
}

// -----

// LAPACK's options are letters: 76 is L, 78 N, 82 R, 84 T and 85 U.
func.func @main() {
  %a = stablehlo.constant dense<[[4.0, 99.0], [6.0, 25.0]]> : tensor<2x2xf32>
  %indefinite = stablehlo.constant dense<[[1.0, 2.0], [99.0, 1.0]]> : tensor<2x2xf32>
  %l = stablehlo.constant dense<[[2.0, 99.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %u = stablehlo.constant dense<[[2.0, 3.0], [99.0, 4.0]]> : tensor<2x2xf32>
  %column = stablehlo.constant dense<[[2.0], [8.0]]> : tensor<2x1xf32>
  %row = stablehlo.constant dense<[[2.0, 8.0]]> : tensor<1x2xf32>
  // The other triangle stays as it was. The status is the order of the first minor that is not positive.
  %r1:2 = "stablehlo.custom_call"(%a) {call_target_name = "lapack_spotrf_ffi", mhlo.backend_config = {uplo = 76 : ui8}, operand_layouts = [dense<[0, 1]> : tensor<2xindex>], result_layouts = [dense<[0, 1]> : tensor<2xindex>, dense<> : tensor<0xindex>]} : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<i32>)
  check.expect_eq_const %r1#0, dense<[[2.0, 99.0], [3.0, 4.0]]> : tensor<2x2xf32>
  check.expect_eq_const %r1#1, dense<0> : tensor<i32>
  %r2:2 = "stablehlo.custom_call"(%indefinite) {call_target_name = "lapack_spotrf_ffi", mhlo.backend_config = {uplo = 85 : ui8}, operand_layouts = [dense<[0, 1]> : tensor<2xindex>], result_layouts = [dense<[0, 1]> : tensor<2xindex>, dense<> : tensor<0xindex>]} : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<i32>)
  check.expect_eq_const %r2#1, dense<2> : tensor<i32>
  %r3 = "stablehlo.custom_call"(%l, %column) {call_target_name = "lapack_strsm_ffi", mhlo.backend_config = {diag = 78 : ui8, side = 76 : ui8, trans_x = 84 : ui8, uplo = 76 : ui8}, operand_layouts = [dense<[0, 1]> : tensor<2xindex>, dense<[0, 1]> : tensor<2xindex>], result_layouts = [dense<[0, 1]> : tensor<2xindex>]} : (tensor<2x2xf32>, tensor<2x1xf32>) -> tensor<2x1xf32>
  check.expect_eq_const %r3, dense<[[-2.0], [2.0]]> : tensor<2x1xf32>
  %r4 = "stablehlo.custom_call"(%u, %row) {call_target_name = "lapack_strsm_ffi", mhlo.backend_config = {diag = 85 : ui8, side = 82 : ui8, trans_x = 78 : ui8, uplo = 85 : ui8}, operand_layouts = [dense<[0, 1]> : tensor<2xindex>, dense<[0, 1]> : tensor<2xindex>], result_layouts = [dense<[0, 1]> : tensor<2xindex>]} : (tensor<2x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  check.expect_eq_const %r4, dense<[[2.0, 2.0]]> : tensor<1x2xf32>
  return
}

// -----

// Of length 4, the roots of unity are 1, -i, -1 and i. Only an inverse is scaled.
func.func @main() {
  %z = stablehlo.constant dense<[(1.0, 0.0), (0.0, 2.0), (3.0, 0.0), (0.0, 0.0)]> : tensor<4xcomplex<f32>>
  %x = stablehlo.constant dense<[1.0, 2.0, 0.0, 5.0]> : tensor<4xf32>
  %odd = stablehlo.constant dense<[0.0, 2.0, 0.0]> : tensor<3xf32>
  %m = stablehlo.constant dense<[[1.0, 2.0], [4.0, 8.0]]> : tensor<2x2xf32>
  %r0 = "stablehlo.fft"(%z) {fft_type = #stablehlo<fft_type FFT>, fft_length = array<i64: 4>} : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
  check.expect_almost_eq_const %r0, dense<[(4.0, 2.0), (0.0, 0.0), (4.0, -2.0), (-4.0, 0.0)]> : tensor<4xcomplex<f32>>
  %r1 = "stablehlo.fft"(%z) {fft_type = #stablehlo<fft_type IFFT>, fft_length = array<i64: 4>} : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
  check.expect_almost_eq_const %r1, dense<[(1.0, 0.5), (-1.0, 0.0), (1.0, -0.5), (0.0, 0.0)]> : tensor<4xcomplex<f32>>
  %r2 = "stablehlo.fft"(%x) {fft_type = #stablehlo<fft_type RFFT>, fft_length = array<i64: 4>} : (tensor<4xf32>) -> tensor<3xcomplex<f32>>
  check.expect_almost_eq_const %r2, dense<[(8.0, 0.0), (1.0, 3.0), (-6.0, 0.0)]> : tensor<3xcomplex<f32>>
  %r3 = "stablehlo.fft"(%r2) {fft_type = #stablehlo<fft_type IRFFT>, fft_length = array<i64: 4>} : (tensor<3xcomplex<f32>>) -> tensor<4xf32>
  check.expect_almost_eq_const %r3, dense<[1.0, 2.0, 0.0, 5.0]> : tensor<4xf32>
  %r4 = "stablehlo.fft"(%odd) {fft_type = #stablehlo<fft_type RFFT>, fft_length = array<i64: 3>} : (tensor<3xf32>) -> tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %r4, dense<[(2.0, 0.0), (-1.0, -1.7320508)]> : tensor<2xcomplex<f32>>
  %r5 = "stablehlo.fft"(%r4) {fft_type = #stablehlo<fft_type IRFFT>, fft_length = array<i64: 3>} : (tensor<2xcomplex<f32>>) -> tensor<3xf32>
  check.expect_almost_eq_const %r5, dense<[0.0, 2.0, 0.0]> : tensor<3xf32>
  // Each row alone, and then both dimensions.
  %r6 = "stablehlo.fft"(%m) {fft_type = #stablehlo<fft_type RFFT>, fft_length = array<i64: 2>} : (tensor<2x2xf32>) -> tensor<2x2xcomplex<f32>>
  check.expect_almost_eq_const %r6, dense<[[(3.0, 0.0), (-1.0, 0.0)], [(12.0, 0.0), (-4.0, 0.0)]]> : tensor<2x2xcomplex<f32>>
  %r7 = "stablehlo.fft"(%m) {fft_type = #stablehlo<fft_type RFFT>, fft_length = array<i64: 2, 2>} : (tensor<2x2xf32>) -> tensor<2x2xcomplex<f32>>
  check.expect_almost_eq_const %r7, dense<[[(15.0, 0.0), (-5.0, 0.0)], [(-9.0, 0.0), (3.0, 0.0)]]> : tensor<2x2xcomplex<f32>>
  return
}
