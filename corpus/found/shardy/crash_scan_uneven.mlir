module attributes {mhlo.num_partitions = 3 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["a"=3]>
  func.func public @main(%arg0: tensor<1xi32>, %arg1: tensor<i32>, %arg2: tensor<1xi32>) -> (tensor<1xi32>) {
    %0 = stablehlo.constant dense<0> : tensor<i32>
    %1:3 = "stablehlo.while"(%0, %arg2, %arg1) ({
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<1xi32>, %arg5: tensor<i32>):
      %2 = stablehlo.constant dense<1> : tensor<i32>
      %3 = stablehlo.compare LT, %arg3, %2 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %3 : tensor<i1>
    }, {
    ^bb0(%arg6: tensor<i32>, %arg7: tensor<1xi32>, %arg8: tensor<i32>):
      %4 = stablehlo.constant dense<1> : tensor<i32>
      %5 = stablehlo.dynamic_slice %arg0, %arg6, sizes = [1] : (tensor<1xi32>, tensor<i32>) -> tensor<1xi32>
      %6 = stablehlo.reshape %5 : (tensor<1xi32>) -> tensor<i32>
      %7 = stablehlo.add %arg6, %4 : tensor<i32>
      stablehlo.return %7, %arg7, %6 : tensor<i32>, tensor<1xi32>, tensor<i32>
    }) {sdy.sharding = #sdy.sharding_per_value<[<@mesh, []>, <@mesh, [{"a"}]>, <@mesh, []>]>, chlo.scan = true} : (tensor<i32>, tensor<1xi32>, tensor<i32>) -> (tensor<i32>, tensor<1xi32>, tensor<i32>)
    return %1#1 : tensor<1xi32>
  }
}
