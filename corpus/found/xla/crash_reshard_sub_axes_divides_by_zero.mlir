module {
  sdy.mesh @mesh = <["a"=4, "c"=4]>
  func.func public @main(%arg0: tensor<2x2x2x2xi32>, %arg1: tensor<2x2x2x2xi32>) -> (tensor<2x2x2x2xi32>) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{"a":(1)2}, {}, {}, {"c"}]> : tensor<2x2x2x2xi32>
    %1 = stablehlo.add %0, %arg1 {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}, {"a"}, {"c":(1)2}, {"c":(2)2}]>]>} : tensor<2x2x2x2xi32>
    return %1 : tensor<2x2x2x2xi32>
  }
}
