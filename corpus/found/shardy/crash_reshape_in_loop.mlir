module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<3xf32>) -> (tensor<3xf32>) {
    %0 = stablehlo.constant dense<0> : tensor<i32>
    %1:2 = "stablehlo.while"(%0, %arg0) ({
    ^bb0(%arg1: tensor<i32>, %arg2: tensor<3xf32>):
      %2 = stablehlo.constant dense<3> : tensor<i32>
      %3 = stablehlo.compare LT, %arg1, %2 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %3 : tensor<i1>
    }, {
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<3xf32>):
      %4 = stablehlo.constant dense<1> : tensor<i32>
      %5 = stablehlo.add %arg3, %4 : tensor<i32>
      %6 = stablehlo.reshape %arg4 : (tensor<3xf32>) -> tensor<3xf32>
      stablehlo.return %5, %6 : tensor<i32>, tensor<3xf32>
    }) {sdy.sharding = #sdy.sharding_per_value<[<@mesh, []>, <@mesh, [{"b"}]>]>} : (tensor<i32>, tensor<3xf32>) -> (tensor<i32>, tensor<3xf32>)
    return %1#1 : tensor<3xf32>
  }
}
