module {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<f32>) -> (tensor<8x10xf32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, []>] out_shardings=[<@mesh, [{}, {}]>] manual_axes={"b"} (%arg1: tensor<f32>) {
      %1 = stablehlo.iota dim = 1 : tensor<8x10xf32>
      %2 = "stablehlo.after_all"() : () -> !stablehlo.token
      %3:2 = "stablehlo.optimization_barrier"(%1, %2) {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}, {?}]>, <@mesh, []>]>} : (tensor<8x10xf32>, !stablehlo.token) -> (tensor<8x10xf32>, !stablehlo.token)
      sdy.return %3#0 : tensor<8x10xf32>
    } : (tensor<f32>) -> tensor<8x10xf32>
    return %0 : tensor<8x10xf32>
  }
}
