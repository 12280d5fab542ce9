module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<3xi32>, %arg1: tensor<2xi32>) -> (tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) {
    %0 = stablehlo.constant dense<-2147483648> : tensor<i32>
    %1 = "stablehlo.select_and_scatter"(%arg1, %arg0, %0) <{window_dimensions = array<i64: 2>, window_strides = array<i64: 1>, padding = dense<[[1, 1]]> : tensor<1x2xi64>}> ({
    ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>):
      %2 = stablehlo.compare LE, %arg2, %arg3 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %2 : tensor<i1>
    }, {
    ^bb0(%arg4: tensor<i32>, %arg5: tensor<i32>):
      %3 = stablehlo.maximum %arg4, %arg5 : tensor<i32>
      stablehlo.return %3 : tensor<i32>
    }) : (tensor<2xi32>, tensor<3xi32>, tensor<i32>) -> tensor<2xi32>
    return %1 : tensor<2xi32>
  }
}
