module {
  sdy.mesh @mesh = <["a"=3]>
  sdy.mesh @only_0 = <[], device_ids=[0]>
  func.func public @main(%arg0: tensor<1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}, %arg1: tensor<2xi32>, %arg2: tensor<2xi32>) -> (tensor<2xi32>) {
    %0 = stablehlo.constant dense<2> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg2, %arg0, %0 : (tensor<2xi32>, tensor<1xi32>, tensor<i32>) -> tensor<2xi32>
    %2 = stablehlo.add %1, %arg1 {sdy.sharding = #sdy.sharding_per_value<[<@only_0, []>]>} : tensor<2xi32>
    return %2 : tensor<2xi32>
  }
}
