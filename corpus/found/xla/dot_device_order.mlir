module {
  sdy.mesh @mesh = <["a"=2, "b"=2], device_ids=[2, 0, 1, 3]>
  func.func public @main(%arg0: tensor<2x2xi32>, %arg1: tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) -> (tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}]>}) {
    %0 = stablehlo.dot_general %arg1, %arg0, contracting_dims = [0] x [1] : (tensor<2xi32>, tensor<2x2xi32>) -> tensor<2xi32>
    return %0 : tensor<2xi32>
  }
}
