module attributes {mhlo.num_partitions = 18 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["a"=3, "b"=2, "c"=3]>
  func.func public @main(%arg0: tensor<1x2x1x3xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {}, {"c"}]>}, %arg1: tensor<1x1x3xi32>) -> (tensor<1x1x3xi32>) {
    %0 = stablehlo.slice %arg0 [0:1, 0:1, 0:1, 0:3] : (tensor<1x2x1x3xi32>) -> tensor<1x1x1x3xi32>
    %1 = sdy.sharding_constraint %0 <@mesh, [{}, {}, {"c"}, {}]> : tensor<1x1x1x3xi32>
    %2 = stablehlo.constant dense<0> : tensor<i32>
    %3:2 = "stablehlo.while"(%2, %arg1) ({
    ^bb0(%arg2: tensor<i32>, %arg3: tensor<1x1x3xi32>):
      %4 = stablehlo.constant dense<1> : tensor<i32>
      %5 = stablehlo.compare LT, %arg2, %4 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %5 : tensor<i1>
    }, {
    ^bb0(%arg4: tensor<i32>, %arg5: tensor<1x1x3xi32>):
      %6 = stablehlo.constant dense<0> : tensor<i32>
      %7 = stablehlo.constant dense<1> : tensor<i32>
      %8 = stablehlo.dynamic_slice %1, %6, %6, %arg4, %6, sizes = [1, 1, 1, 3] : (tensor<1x1x1x3xi32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x1x1x3xi32>
      %9 = stablehlo.reshape %8 : (tensor<1x1x1x3xi32>) -> tensor<1x1x3xi32>
      %10 = stablehlo.add %9, %arg5 : tensor<1x1x3xi32>
      %11 = stablehlo.add %arg4, %7 : tensor<i32>
      stablehlo.return %11, %10 : tensor<i32>, tensor<1x1x3xi32>
    }) {chlo.scan = true} : (tensor<i32>, tensor<1x1x3xi32>) -> (tensor<i32>, tensor<1x1x3xi32>)
    return %3#1 : tensor<1x1x3xi32>
  }
}
