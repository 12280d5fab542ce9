module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<1x2x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"b"}, {}]>}) -> (tensor<2x1x1xf32>) {
    %0 = stablehlo.constant dense<3.0> : tensor<1x1x1xf32>
    %1 = sdy.reshard %0 <@mesh, [{"b"}, {}, {}]> : tensor<1x1x1xf32>
    %2 = stablehlo.convolution(%arg0, %1) dim_numbers = [b, 0, f]x[0, o, i]->[0, f, b], window = {reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2x1xf32>, tensor<1x1x1xf32>) -> tensor<2x1x1xf32>
    return %2 : tensor<2x1x1xf32>
  }
}
