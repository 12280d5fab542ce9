sdy.mesh @mesh = <["x"=4]>
func.func @main(%a: tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) -> (tensor<8xf32>) {
  %1 = stablehlo.reshape %a : (tensor<8xf32>) -> tensor<2x4xf32>
  %0 = stablehlo.reshape %1 : (tensor<2x4xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
