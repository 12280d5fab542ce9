module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> (tensor<2xi32>) {
    %0 = stablehlo.constant dense<0> : tensor<i32>
    %1:2 = "stablehlo.while"(%0, %arg1) ({
    ^bb0(%arg2: tensor<i32>, %arg3: tensor<2xi32>):
      %2 = stablehlo.constant dense<1> : tensor<i32>
      %3 = stablehlo.compare LT, %arg2, %2 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %3 : tensor<i1>
    }, {
    ^bb0(%arg4: tensor<i32>, %arg5: tensor<2xi32>):
      %4 = stablehlo.constant dense<1> : tensor<i32>
      %5 = stablehlo.add %arg4, %4 : tensor<i32>
      stablehlo.return %5, %arg0 : tensor<i32>, tensor<2xi32>
    }) {sdy.sharding = #sdy.sharding_per_value<[<@mesh, []>, <@mesh, [{}]>]>} : (tensor<i32>, tensor<2xi32>) -> (tensor<i32>, tensor<2xi32>)
    %6 = stablehlo.slice %1#1 [0:2] {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b"}]>]>} : (tensor<2xi32>) -> tensor<2xi32>
    return %6 : tensor<2xi32>
  }
}
