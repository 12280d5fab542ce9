module {
  sdy.mesh @other = <["p"=2]>
  func.func public @main(%arg0: tensor<2xf32> {sdy.sharding = #sdy.sharding<@other, [{"p"}]>}) -> (tensor<f32>) {
    %0 = stablehlo.constant dense<0.0> : tensor<f32>
    %1 = stablehlo.reduce(%arg0 init: %0) applies stablehlo.add across dimensions = [0] {sdy.sharding = #sdy.sharding_per_value<[<@other, [], unreduced={"p"}>]>} : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
    %2 = sdy.reshard %1 <@other, []> : tensor<f32>
    return %2 : tensor<f32>
  }
}
