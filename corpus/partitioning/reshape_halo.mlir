sdy.mesh @mesh = <["x"=2, "y"=2]>
func.func @main(%a: tensor<4x5xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}) -> (tensor<5x4xf32>) {
  %1 = stablehlo.reshape %a : (tensor<4x5xf32>) -> tensor<5x4xf32>
  %0 = sdy.sharding_constraint %1 <@mesh, [{"x"}, {}]> : tensor<5x4xf32>
  return %0 : tensor<5x4xf32>
}
