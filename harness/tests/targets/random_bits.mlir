sdy.mesh @mesh = <["x"=2]>
func.func @main(%key: tensor<4xui64> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) -> tensor<6xui32> {
  %0 = sdy.manual_computation(%key) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{"x"}]>] manual_axes={"x"} (%own: tensor<2xui64>) {
    %state, %bits = stablehlo.rng_bit_generator %own, algorithm = DEFAULT : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3xui32>)
    sdy.return %bits : tensor<3xui32>
  } : (tensor<4xui64>) -> tensor<6xui32>
  return %0 : tensor<6xui32>
}
