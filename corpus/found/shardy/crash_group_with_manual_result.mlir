module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}, %arg1: tensor<f32>) -> (tensor<2xf32>) {
    %0 = sdy.manual_computation(%arg1) in_shardings=[<@mesh, []>] out_shardings=[<@mesh, [{?}]>] manual_axes={"a"} (%arg2: tensor<f32>) {
      %1 = stablehlo.iota dim = 0 : tensor<2xf32>
      sdy.return %1 : tensor<2xf32>
    } : (tensor<f32>) -> tensor<2xf32>
    sdy.sharding_group %0 group_id=2 : tensor<2xf32>
    sdy.sharding_group %arg0 group_id=2 : tensor<2xf32>
    return %0 : tensor<2xf32>
  }
}
