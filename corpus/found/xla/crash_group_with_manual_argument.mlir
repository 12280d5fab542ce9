module {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<2x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}) -> (tensor<2x1xf32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, [{?}, {"b"}]>] out_shardings=[<@mesh, [{}, {}]>] manual_axes={"b"} (%arg1: tensor<2x1xf32>) {
      %1 = stablehlo.constant dense<0.0> : tensor<2x1xf32>
      sdy.sharding_group %arg1 group_id=1 : tensor<2x1xf32>
      sdy.sharding_group %1 group_id=1 : tensor<2x1xf32>
      sdy.return %1 : tensor<2x1xf32>
    } : (tensor<2x2xf32>) -> tensor<2x1xf32>
    return %0 : tensor<2x1xf32>
  }
}
