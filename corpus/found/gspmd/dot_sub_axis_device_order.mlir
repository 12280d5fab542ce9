module {
  sdy.mesh @mesh = <["a"=2, "b"=4], device_ids=[7, 5, 1, 3, 0, 2, 4, 6]>
  func.func public @main(%arg0: tensor<2x2xi32>, %arg1: tensor<2xi32>) -> (tensor<2xi32>) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{"b":(1)2}, {"a"}]> : tensor<2x2xi32>
    %1 = stablehlo.dot_general %arg1, %0, contracting_dims = [0] x [0] : (tensor<2xi32>, tensor<2x2xi32>) -> tensor<2xi32>
    return %1 : tensor<2xi32>
  }
}
