module attributes {mhlo.num_partitions = 6 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["a"=3, "b"=2]>
  func.func public @main(%arg0: tensor<f32>, %arg1: tensor<4xf32>, %arg2: tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}]>}) -> (tensor<4xf32>) {
    %0 = stablehlo.constant dense<0> : tensor<i32>
    %1:3 = "stablehlo.while"(%0, %arg1, %arg0) ({
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<4xf32>, %arg5: tensor<f32>):
      %2 = stablehlo.constant dense<4> : tensor<i32>
      %3 = stablehlo.compare LT, %arg3, %2 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %3 : tensor<i1>
    }, {
    ^bb0(%arg6: tensor<i32>, %arg7: tensor<4xf32>, %arg8: tensor<f32>):
      %4 = stablehlo.constant dense<1> : tensor<i32>
      %5 = stablehlo.dynamic_slice %arg2, %arg6, sizes = [1] : (tensor<4xf32>, tensor<i32>) -> tensor<1xf32>
      %6 = stablehlo.reshape %5 : (tensor<1xf32>) -> tensor<f32>
      %7 = stablehlo.add %6, %arg8 : tensor<f32>
      %8 = stablehlo.add %arg6, %4 : tensor<i32>
      %9 = stablehlo.reshape %7 : (tensor<f32>) -> tensor<1xf32>
      %10 = stablehlo.dynamic_update_slice %arg7, %9, %arg6 : (tensor<4xf32>, tensor<1xf32>, tensor<i32>) -> tensor<4xf32>
      stablehlo.return %8, %10, %7 : tensor<i32>, tensor<4xf32>, tensor<f32>
    }) {chlo.scan = true} : (tensor<i32>, tensor<4xf32>, tensor<f32>) -> (tensor<i32>, tensor<4xf32>, tensor<f32>)
    return %1#1 : tensor<4xf32>
  }
}
