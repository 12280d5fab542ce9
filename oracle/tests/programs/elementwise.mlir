// Element-wise ops, at the values where their definitions differ.
// Each program asserts its own results, which follow from the specification's definitions.

func.func @main() {
  %a = stablehlo.constant dense<[-128, -7, 0, 7]> : tensor<4xi8>
  %b = stablehlo.constant dense<[1, 2, -3, -2]> : tensor<4xi8>
  %by = stablehlo.constant dense<[8, 1, 3, 5]> : tensor<4xi8>
  %r0 = "stablehlo.abs"(%a) : (tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const %r0, dense<[-128, 7, 0, 7]> : tensor<4xi8>
  %r1 = "stablehlo.negate"(%a) : (tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const %r1, dense<[-128, 7, 0, -7]> : tensor<4xi8>
  %r2 = "stablehlo.sign"(%a) : (tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const %r2, dense<[-1, -1, 0, 1]> : tensor<4xi8>
  %r3 = "stablehlo.not"(%a) : (tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const %r3, dense<[127, 6, -1, -8]> : tensor<4xi8>
  %r4 = "stablehlo.popcnt"(%a) : (tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const %r4, dense<[1, 6, 0, 3]> : tensor<4xi8>
  %r5 = "stablehlo.count_leading_zeros"(%a) : (tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const %r5, dense<[0, 0, 8, 5]> : tensor<4xi8>
  %r6 = "stablehlo.subtract"(%a, %b) : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const %r6, dense<[127, -9, 3, 9]> : tensor<4xi8>
  %r7 = "stablehlo.remainder"(%a, %b) : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const %r7, dense<[0, -1, 0, 1]> : tensor<4xi8>
  %r8 = "stablehlo.minimum"(%a, %b) : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const %r8, dense<[-128, -7, -3, -2]> : tensor<4xi8>
  %r9 = "stablehlo.and"(%a, %b) : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const %r9, dense<[0, 0, 0, 6]> : tensor<4xi8>
  %r10 = "stablehlo.or"(%a, %b) : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const %r10, dense<[-127, -5, -3, -1]> : tensor<4xi8>
  %r11 = "stablehlo.xor"(%a, %b) : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const %r11, dense<[-127, -5, -3, -7]> : tensor<4xi8>
  %r12 = "stablehlo.shift_left"(%a, %by) : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const %r12, dense<[0, -14, 0, -32]> : tensor<4xi8>
  %r13 = "stablehlo.shift_right_arithmetic"(%a, %by) : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const %r13, dense<[-1, -4, 0, 0]> : tensor<4xi8>
  %r14 = "stablehlo.power"(%b, %by) : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const %r14, dense<[1, 2, -27, -32]> : tensor<4xi8>
  %r15 = "stablehlo.clamp"(%b, %a, %by) : (tensor<4xi8>, tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const %r15, dense<[1, 1, 0, 5]> : tensor<4xi8>
  return
}

// -----

func.func @main() {
  %x = stablehlo.constant dense<[-2.5, -0.5, 1.5, 2.25]> : tensor<4xf32>
  %odd = stablehlo.constant dense<[0x7FC00000, 0x7F800000, -0.0, 2.0]> : tensor<4xf32>
  %two = stablehlo.constant dense<2.0> : tensor<4xf32>
  %r0 = "stablehlo.floor"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  check.expect_eq_const %r0, dense<[-3.0, -1.0, 1.0, 2.0]> : tensor<4xf32>
  %r1 = "stablehlo.ceil"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  check.expect_eq_const %r1, dense<[-2.0, -0.0, 2.0, 3.0]> : tensor<4xf32>
  %r2 = "stablehlo.round_nearest_afz"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  check.expect_eq_const %r2, dense<[-3.0, -1.0, 2.0, 2.0]> : tensor<4xf32>
  %r3 = "stablehlo.round_nearest_even"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  check.expect_eq_const %r3, dense<[-2.0, -0.0, 2.0, 2.0]> : tensor<4xf32>
  %r4 = "stablehlo.convert"(%x) : (tensor<4xf32>) -> tensor<4xi32>
  check.expect_eq_const %r4, dense<[-2, 0, 1, 2]> : tensor<4xi32>
  %r5 = "stablehlo.remainder"(%x, %two) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  check.expect_eq_const %r5, dense<[-0.5, -0.5, 1.5, 0.25]> : tensor<4xf32>
  %r6 = "stablehlo.is_finite"(%odd) : (tensor<4xf32>) -> tensor<4xi1>
  check.expect_eq_const %r6, dense<[false, false, true, true]> : tensor<4xi1>
  %r7 = "stablehlo.minimum"(%odd, %two) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  check.expect_almost_eq_const %r7, dense<[0x7FC00000, 2.0, 0.0, 2.0]> : tensor<4xf32>
  %r8 = "stablehlo.compare"(%odd, %two) {comparison_direction = #stablehlo<comparison_direction GE>} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  check.expect_eq_const %r8, dense<[false, true, false, true]> : tensor<4xi1>
  %r9 = "stablehlo.compare"(%odd, %two) {comparison_direction = #stablehlo<comparison_direction NE>} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  check.expect_eq_const %r9, dense<[true, true, true, false]> : tensor<4xi1>
  %r10 = "stablehlo.select"(%r8, %x, %two) : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  check.expect_eq_const %r10, dense<[2.0, -0.5, 2.0, 2.25]> : tensor<4xf32>
  return
}

// -----

func.func @main() {
  %x = stablehlo.constant dense<0.5> : tensor<f32>
  %minus = stablehlo.constant dense<-8.0> : tensor<f32>
  %z = stablehlo.constant dense<(3.0, -4.0)> : tensor<complex<f32>>
  %i = stablehlo.constant dense<(0.0, 2.0)> : tensor<complex<f32>>
  %r0 = "stablehlo.exponential"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r0, dense<1.648721> : tensor<f32>
  %r1 = "stablehlo.exponential_minus_one"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r1, dense<0.648721> : tensor<f32>
  %r2 = "stablehlo.exp2"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r2, dense<1.414214> : tensor<f32>
  %r3 = "stablehlo.log"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r3, dense<-0.693147> : tensor<f32>
  %r4 = "stablehlo.log_plus_one"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r4, dense<0.405465> : tensor<f32>
  %r5 = "stablehlo.logistic"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r5, dense<0.622459> : tensor<f32>
  %r6 = "stablehlo.sqrt"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r6, dense<0.707107> : tensor<f32>
  %r7 = "stablehlo.rsqrt"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r7, dense<1.414214> : tensor<f32>
  %r8 = "stablehlo.sine"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r8, dense<0.479426> : tensor<f32>
  %r9 = "stablehlo.cosine"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r9, dense<0.877583> : tensor<f32>
  %r10 = "stablehlo.tan"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r10, dense<0.546302> : tensor<f32>
  %r11 = "stablehlo.tanh"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r11, dense<0.462117> : tensor<f32>
  %r12 = "chlo.asin"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r12, dense<0.523599> : tensor<f32>
  %r13 = "chlo.atanh"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r13, dense<0.549306> : tensor<f32>
  %r14 = "chlo.erf"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r14, dense<0.520500> : tensor<f32>
  %r15 = "chlo.erf_inv"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r15, dense<0.476936> : tensor<f32>
  %r16 = "chlo.lgamma"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r16, dense<0.572365> : tensor<f32>
  %r17 = "chlo.digamma"(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r17, dense<-1.963510> : tensor<f32>
  %r18 = "stablehlo.cbrt"(%minus) : (tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r18, dense<-2.0> : tensor<f32>
  %r19 = "stablehlo.atan2"(%x, %minus) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  check.expect_almost_eq_const %r19, dense<3.079174> : tensor<f32>
  %r20 = "stablehlo.power"(%x, %minus) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  check.expect_eq_const %r20, dense<256.0> : tensor<f32>
  %r21 = "stablehlo.abs"(%z) : (tensor<complex<f32>>) -> tensor<f32>
  check.expect_eq_const %r21, dense<5.0> : tensor<f32>
  %r22 = "stablehlo.imag"(%z) : (tensor<complex<f32>>) -> tensor<f32>
  check.expect_eq_const %r22, dense<-4.0> : tensor<f32>
  %r23 = "stablehlo.divide"(%z, %i) : (tensor<complex<f32>>, tensor<complex<f32>>) -> tensor<complex<f32>>
  check.expect_almost_eq_const %r23, dense<(-2.0, -1.5)> : tensor<complex<f32>>
  %r24 = "stablehlo.sqrt"(%z) : (tensor<complex<f32>>) -> tensor<complex<f32>>
  check.expect_almost_eq_const %r24, dense<(2.0, -1.0)> : tensor<complex<f32>>
  %r25 = "stablehlo.complex"(%x, %minus) : (tensor<f32>, tensor<f32>) -> tensor<complex<f32>>
  check.expect_eq_const %r25, dense<(0.5, -8.0)> : tensor<complex<f32>>
  return
}
