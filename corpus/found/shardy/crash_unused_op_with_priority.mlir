module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>, %arg2: tensor<i32>) -> (tensor<i32>) {
    %0 = stablehlo.add %arg1, %arg0 {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b"}p2]>]>} : tensor<2xi32>
    return %arg2 : tensor<i32>
  }
}
