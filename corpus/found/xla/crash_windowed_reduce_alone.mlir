module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<196608x147456xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}, %arg1: tensor<147456x393215xi32>) -> (tensor<i32>) {
    %0 = sdy.sharding_constraint %arg1 <@mesh, [{}, {"a"}]> : tensor<147456x393215xi32>
    %1 = stablehlo.dot_general %0, %arg0, contracting_dims = [0] x [1] : (tensor<147456x393215xi32>, tensor<196608x147456xi32>) -> tensor<393215x196608xi32>
    %2 = stablehlo.constant dense<0> : tensor<i32>
    %3 = stablehlo.reduce(%1 init: %2) applies stablehlo.add across dimensions = [0, 1] : (tensor<393215x196608xi32>, tensor<i32>) -> tensor<i32>
    return %3 : tensor<i32>
  }
}
