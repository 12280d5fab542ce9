sdy.mesh @mesh = <["x"=2, "y"=2]>
func.func @main(%a: tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}, %b: tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"y"}]>}) -> (tensor<4x4xf32>) {
  %stop = stablehlo.constant dense<false> : tensor<i1>
  %0 = stablehlo.while(%v = %b) : tensor<4x4xf32>
  cond { stablehlo.return %stop : tensor<i1> } do {
    sdy.sharding_group %v group_id=0 : tensor<4x4xf32>
    sdy.sharding_group %a group_id=0 : tensor<4x4xf32>
    stablehlo.return %v : tensor<4x4xf32>
  }
  return %0 : tensor<4x4xf32>
}
