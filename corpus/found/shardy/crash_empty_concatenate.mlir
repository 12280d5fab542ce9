module {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<2xi32>, %arg1: tensor<0xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) -> (tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}]>}) {
    %0 = stablehlo.concatenate %arg1, %arg0, dim = 0 : (tensor<0xi32>, tensor<2xi32>) -> tensor<2xi32>
    return %0 : tensor<2xi32>
  }
}
