module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}], unreduced={"a"}>}, %arg1: tensor<1xi32>) -> (tensor<1xi32>) {
    %0 = stablehlo.constant dense<0> : tensor<i32>
    %1:2 = "stablehlo.while"(%0, %arg1) ({
    ^bb0(%arg2: tensor<i32>, %arg3: tensor<1xi32>):
      %2 = stablehlo.constant dense<3> : tensor<i32>
      %3 = stablehlo.compare LT, %arg2, %2 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %3 : tensor<i1>
    }, {
    ^bb0(%arg4: tensor<i32>, %arg5: tensor<1xi32>):
      %4 = stablehlo.add %arg0, %arg0 {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}], unreduced={"a"}>]>} : tensor<1xi32>
      %5 = sdy.reshard %4 <@mesh, [{}]> : tensor<1xi32>
      %6 = stablehlo.constant dense<1> : tensor<i32>
      %7 = stablehlo.add %arg4, %6 : tensor<i32>
      stablehlo.return %7, %5 : tensor<i32>, tensor<1xi32>
    }) : (tensor<i32>, tensor<1xi32>) -> (tensor<i32>, tensor<1xi32>)
    return %1#1 : tensor<1xi32>
  }
}
