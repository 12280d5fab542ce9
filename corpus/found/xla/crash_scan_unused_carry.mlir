module attributes {mhlo.num_partitions = 24 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["a"=1, "b"=2, "c"=2, "d"=6]>
  func.func public @main(%arg0: tensor<16xi32>, %arg1: tensor<16xi32>) -> (tensor<16xi32>) {
    %0 = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.constant dense<0> : tensor<i32>
    %2:3 = "stablehlo.while"(%0, %arg1, %1) ({
    ^bb0(%arg2: tensor<i32>, %arg3: tensor<16xi32>, %arg4: tensor<i32>):
      %3 = stablehlo.constant dense<16> : tensor<i32>
      %4 = stablehlo.compare LT, %arg2, %3 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %4 : tensor<i1>
    }, {
    ^bb0(%arg5: tensor<i32>, %arg6: tensor<16xi32>, %arg7: tensor<i32>):
      %5 = stablehlo.constant dense<1> : tensor<i32>
      %6 = stablehlo.dynamic_slice %arg0, %arg5, sizes = [1] : (tensor<16xi32>, tensor<i32>) -> tensor<1xi32>
      %7 = stablehlo.reshape %6 : (tensor<1xi32>) -> tensor<i32>
      %8 = stablehlo.add %7, %arg7 : tensor<i32>
      %9 = stablehlo.add %arg5, %5 : tensor<i32>
      %10 = stablehlo.reshape %8 : (tensor<i32>) -> tensor<1xi32>
      %11 = stablehlo.dynamic_update_slice %arg6, %10, %arg5 : (tensor<16xi32>, tensor<1xi32>, tensor<i32>) -> tensor<16xi32>
      stablehlo.return %9, %11, %8 : tensor<i32>, tensor<16xi32>, tensor<i32>
    }) {sdy.sharding = #sdy.sharding_per_value<[<@mesh, []>, <@mesh, [{}]>, <@mesh, []>]>, chlo.scan = true} : (tensor<i32>, tensor<16xi32>, tensor<i32>) -> (tensor<i32>, tensor<16xi32>, tensor<i32>)
    return %2#1 : tensor<16xi32>
  }
}
