sdy.mesh @mesh = <["x"=2, "y"=2]>
func.func @main(%a: tensor<5xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}) -> (tensor<5xf32>) {
  %1 = sdy.sharding_constraint %a <@mesh, [{"x", "y"}]> : tensor<5xf32>
  %2 = sdy.reshard %1 <@mesh, [{"x"}]> : tensor<5xf32>
  %0 = stablehlo.negate %2 : tensor<5xf32>
  return %0 : tensor<5xf32>
}
