module {
  sdy.mesh @other = <["b"=3]>
  func.func public @main(%arg0: tensor<3x2xi32> {sdy.sharding = #sdy.sharding<@other, [{"b"}, {}]>}, %arg1: tensor<1x2xi32>) -> (tensor<1x2xi32>) {
    %0 = "stablehlo.sort"(%arg0) <{dimension = 0 : i64, is_stable = true}> ({
    ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>):
      %1 = stablehlo.compare GT, %arg2, %arg3 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %1 : tensor<i1>
    }) : (tensor<3x2xi32>) -> tensor<3x2xi32>
    %2 = stablehlo.slice %0 [0:1, 0:2] : (tensor<3x2xi32>) -> tensor<1x2xi32>
    %3 = sdy.reshard %2 <@other, [{}, {}]> : tensor<1x2xi32>
    %4:2 = "stablehlo.sort"(%3, %arg1) <{dimension = 1 : i64, is_stable = true}> ({
    ^bb0(%arg4: tensor<i32>, %arg5: tensor<i32>, %arg6: tensor<i32>, %arg7: tensor<i32>):
      %5 = stablehlo.compare GT, %arg4, %arg5 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %5 : tensor<i1>
    }) : (tensor<1x2xi32>, tensor<1x2xi32>) -> (tensor<1x2xi32>, tensor<1x2xi32>)
    return %4#1 : tensor<1x2xi32>
  }
}
