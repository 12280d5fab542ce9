module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<i32>, %arg1: tensor<4x1x1x3xf32>, %arg2: tensor<1x5x1x1xf32>) -> (tensor<1x2x3x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}, {}, {}]>}) {
    %0 = stablehlo.convolution(%arg1, %arg2) dim_numbers = [0, b, f, 1]x[o, 0, i, 1]->[b, f, 1, 0], window = {stride = [1, 2], lhs_dilate = [2, 1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<4x1x1x3xf32>, tensor<1x5x1x1xf32>) -> tensor<1x1x2x3xf32>
    %1 = "stablehlo.case"(%arg0) ({
      %2 = stablehlo.transpose %0, dims = [0, 2, 3, 1] : (tensor<1x1x2x3xf32>) -> tensor<1x2x3x1xf32>
      stablehlo.return %2 : tensor<1x2x3x1xf32>
    }) : (tensor<i32>) -> tensor<1x2x3x1xf32>
    return %1 : tensor<1x2x3x1xf32>
  }
}
