module attributes {mhlo.num_partitions = 3 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["a"=3]>
  func.func public @main(%arg0: tensor<1x6xi32>, %arg1: tensor<1xi32>, %arg2: tensor<1x6xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}]>}, %arg3: tensor<1xi32>, %arg4: tensor<i32>) -> (tensor<i32>) {
    %0 = stablehlo.constant dense<0> : tensor<i32>
    %1:4 = "stablehlo.while"(%0, %arg4, %arg1, %arg3) ({
    ^bb0(%arg5: tensor<i32>, %arg6: tensor<i32>, %arg7: tensor<1xi32>, %arg8: tensor<1xi32>):
      %2 = stablehlo.constant dense<6> : tensor<i32>
      %3 = stablehlo.compare LT, %arg5, %2 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %3 : tensor<i1>
    }, {
    ^bb0(%arg9: tensor<i32>, %arg10: tensor<i32>, %arg11: tensor<1xi32>, %arg12: tensor<1xi32>):
      %4 = stablehlo.constant dense<0> : tensor<i32>
      %5 = stablehlo.constant dense<1> : tensor<i32>
      %6 = stablehlo.dynamic_slice %arg2, %4, %arg9, sizes = [1, 1] : (tensor<1x6xi32>, tensor<i32>, tensor<i32>) -> tensor<1x1xi32>
      %7 = stablehlo.reshape %6 : (tensor<1x1xi32>) -> tensor<1xi32>
      %8 = stablehlo.dynamic_slice %arg0, %4, %arg9, sizes = [1, 1] : (tensor<1x6xi32>, tensor<i32>, tensor<i32>) -> tensor<1x1xi32>
      %9 = stablehlo.reshape %8 : (tensor<1x1xi32>) -> tensor<1xi32>
      %10 = stablehlo.add %arg9, %5 : tensor<i32>
      stablehlo.return %10, %arg10, %7, %9 : tensor<i32>, tensor<i32>, tensor<1xi32>, tensor<1xi32>
    }) {sdy.sharding = #sdy.sharding_per_value<[<@mesh, []>, <@mesh, []>, <@mesh, [{}]>, <@mesh, [{?}]>]>, chlo.scan = false} : (tensor<i32>, tensor<i32>, tensor<1xi32>, tensor<1xi32>) -> (tensor<i32>, tensor<i32>, tensor<1xi32>, tensor<1xi32>)
    return %1#1 : tensor<i32>
  }
}
