sdy.mesh @mesh = <["x"=4]>
func.func @main(%x: tensor<64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) -> (tensor<f32> {sdy.sharding = #sdy.sharding<@mesh, []>}) {
  %kept = stablehlo.slice %x [0:63] : (tensor<64xf32>) -> tensor<63xf32>
  %init = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %all = stablehlo.reduce(%kept init: %init) applies stablehlo.maximum across dimensions = [0] : (tensor<63xf32>, tensor<f32>) -> tensor<f32>
  return %all : tensor<f32>
}
