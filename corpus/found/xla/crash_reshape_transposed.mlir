module {
  sdy.mesh @mesh = <["c"=3]>
  func.func public @main(%arg0: tensor<1x1x6xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"c"}]>}) -> (tensor<3x2xi32>) {
    %0 = stablehlo.reshape %arg0 : (tensor<1x1x6xi32>) -> tensor<2x3xi32>
    %1 = stablehlo.transpose %0, dims = [1, 0] {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}, {"c"}]>]>} : (tensor<2x3xi32>) -> tensor<3x2xi32>
    return %1 : tensor<3x2xi32>
  }
}
