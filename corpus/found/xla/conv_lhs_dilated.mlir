module {
  sdy.mesh @mesh = <["a"=3]>
  func.func public @main(%arg0: tensor<1x6x1xi32>, %arg1: tensor<1x9x1xi32>) -> (tensor<1x3x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}, {}]>}) {
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[i, 0, o]->[f, 0, b], window = {lhs_dilate = [2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x6x1xi32>, tensor<1x9x1xi32>) -> tensor<1x3x1xi32>
    return %0 : tensor<1x3x1xi32>
  }
}
