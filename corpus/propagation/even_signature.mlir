sdy.mesh @mesh = <["x"=2, "y"=2]>
func.func @main(%a: tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x", "y"}]>}) -> (tensor<6xf32>) {
  %0 = stablehlo.slice %a [1:7] : (tensor<8xf32>) -> tensor<6xf32>
  return %0 : tensor<6xf32>
}
