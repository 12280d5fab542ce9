module attributes {mhlo.num_partitions = 4 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) -> (tensor<f32>) {
    %0 = stablehlo.constant dense<0.0> : tensor<f32>
    %1 = stablehlo.constant dense<0> : tensor<i32>
    %2:2 = "stablehlo.while"(%1, %0) ({
    ^bb0(%arg1: tensor<i32>, %arg2: tensor<f32>):
      %3 = stablehlo.constant dense<4> : tensor<i32>
      %4 = stablehlo.compare LT, %arg1, %3 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %4 : tensor<i1>
    }, {
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<f32>):
      %5 = stablehlo.constant dense<1> : tensor<i32>
      %6 = stablehlo.dynamic_slice %arg0, %arg3, sizes = [1] : (tensor<4xf32>, tensor<i32>) -> tensor<1xf32>
      %7 = stablehlo.reshape %6 : (tensor<1xf32>) -> tensor<f32>
      %8 = stablehlo.add %arg3, %5 : tensor<i32>
      stablehlo.return %8, %7 : tensor<i32>, tensor<f32>
    }) {sdy.sharding = #sdy.sharding_per_value<[<@mesh, []>, <@mesh, []>]>, chlo.scan = false} : (tensor<i32>, tensor<f32>) -> (tensor<i32>, tensor<f32>)
    return %2#1 : tensor<f32>
  }
}
