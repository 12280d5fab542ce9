module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<3xi32>, %arg1: tensor<3xi32>) -> (tensor<1xi32>) {
    %0 = stablehlo.constant dense<2147483647> : tensor<i32>
    %1 = stablehlo.constant dense<-1> : tensor<i32>
    %2:2 = "stablehlo.reduce_window"(%arg1, %arg0, %0, %1) <{window_dimensions = array<i64: 4>, window_strides = array<i64: 1>, padding = dense<[[1, 0]]> : tensor<1x2xi64>}> ({
    ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>, %arg4: tensor<i32>, %arg5: tensor<i32>):
      %3 = stablehlo.minimum %arg2, %arg4 : tensor<i32>
      %4 = stablehlo.and %arg3, %arg5 : tensor<i32>
      stablehlo.return %3, %4 : tensor<i32>, tensor<i32>
    }) {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"a"}]>, <@mesh, [{?}]>]>} : (tensor<3xi32>, tensor<3xi32>, tensor<i32>, tensor<i32>) -> (tensor<1xi32>, tensor<1xi32>)
    return %2#0 : tensor<1xi32>
  }
}
