module {
  sdy.mesh @mesh = <["b"=3]>
  func.func public @main(%arg0: tensor<1x1x1xf32>, %arg1: tensor<1x2x1xf32>) -> (tensor<1x1x3xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"b"}]>}) {
    %0 = stablehlo.convolution(%arg1, %arg0) dim_numbers = [b, 0, f]x[i, o, 0]->[b, f, 0], window = {stride = [2], pad = [[1, 1]], lhs_dilate = [2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2x1xf32>, tensor<1x1x1xf32>) -> tensor<1x1x3xf32>
    return %0 : tensor<1x1x3xf32>
  }
}
