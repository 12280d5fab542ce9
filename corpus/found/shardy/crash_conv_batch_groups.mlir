module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<3x1x1xf32>, %arg1: tensor<6x1x1xf32>) -> (tensor<6x1x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}, {}]>}) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{}, {"a"}, {}]> : tensor<3x1x1xf32>
    %1 = stablehlo.convolution(%0, %arg1) dim_numbers = [b, 0, f]x[o, 0, i]->[f, b, 0], window = {} {batch_group_count = 3 : i64, feature_group_count = 1 : i64} : (tensor<3x1x1xf32>, tensor<6x1x1xf32>) -> tensor<6x1x1xf32>
    return %1 : tensor<6x1x1xf32>
  }
}
