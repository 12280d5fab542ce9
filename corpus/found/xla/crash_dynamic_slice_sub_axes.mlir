module {
  sdy.mesh @mesh = <["a"=3, "b"=4, "d"=2]>
  func.func public @main(%arg0: tensor<i32>, %arg1: tensor<i32>, %arg2: tensor<1x2xi32>) -> (tensor<1x2xi32>) {
    %0 = sdy.sharding_constraint %arg2 <@mesh, [{}, {"a", "b"}]> : tensor<1x2xi32>
    %1 = stablehlo.dynamic_slice %0, %arg0, %arg1, sizes = [1, 2] {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"a", "b":(2)2, "b":(1)2}, {"d"}]>]>} : (tensor<1x2xi32>, tensor<i32>, tensor<i32>) -> tensor<1x2xi32>
    return %1 : tensor<1x2xi32>
  }
}
