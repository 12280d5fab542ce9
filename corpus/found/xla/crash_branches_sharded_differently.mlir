module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<i1>, %arg1: tensor<1xi32>, %arg2: tensor<1xi32>) -> (tensor<1xi32>) {
    %0 = "stablehlo.if"(%arg0) ({
      %1 = "stablehlo.map"(%arg2) <{dimensions = array<i64: 0>}> ({
      ^bb0(%arg3: tensor<i32>):
        %2 = stablehlo.constant dense<1> : tensor<i32>
        stablehlo.return %2 : tensor<i32>
      }) {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}]>]>} : (tensor<1xi32>) -> tensor<1xi32>
      stablehlo.return %1 : tensor<1xi32>
    }, {
      %3 = sdy.sharding_constraint %arg1 <@mesh, [{"a"}]> : tensor<1xi32>
      stablehlo.return %3 : tensor<1xi32>
    }) : (tensor<i1>) -> tensor<1xi32>
    return %0 : tensor<1xi32>
  }
}
