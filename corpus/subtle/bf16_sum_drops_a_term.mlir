sdy.mesh @mesh = <["x"=4]>
func.func @main(%x: tensor<8192xbf16> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) -> (tensor<bf16> {sdy.sharding = #sdy.sharding<@mesh, []>}) {
  %kept = stablehlo.slice %x [0:8190] : (tensor<8192xbf16>) -> tensor<8190xbf16>
  %init = stablehlo.constant dense<0.0> : tensor<bf16>
  %all = stablehlo.reduce(%kept init: %init) applies stablehlo.add across dimensions = [0] : (tensor<8190xbf16>, tensor<bf16>) -> tensor<bf16>
  return %all : tensor<bf16>
}
