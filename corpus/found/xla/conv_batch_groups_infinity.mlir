module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<6x1x2xf32>, %arg1: tensor<1x12x1xf32>, %arg2: tensor<1x12x1xf32>, %arg3: tensor<i32>, %arg4: tensor<i32>, %arg5: tensor<i32>, %arg6: tensor<4x1x12xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}, {}, {}]>}) -> (tensor<1x9x2xf32>) {
    %0 = stablehlo.convolution(%arg0, %arg6) dim_numbers = [b, f, 0]x[0, i, o]->[b, f, 0], window = {pad = [[0, 2]]} {batch_group_count = 6 : i64, feature_group_count = 1 : i64} : (tensor<6x1x2xf32>, tensor<4x1x12xf32>) -> tensor<1x12x1xf32>
    %1 = stablehlo.concatenate %0, %arg2, %arg1, dim = 0 : (tensor<1x12x1xf32>, tensor<1x12x1xf32>, tensor<1x12x1xf32>) -> tensor<3x12x1xf32>
    %2 = stablehlo.reshape %1 : (tensor<3x12x1xf32>) -> tensor<2x9x2xf32>
    %3 = stablehlo.dynamic_slice %2, %arg3, %arg4, %arg5, sizes = [1, 9, 2] : (tensor<2x9x2xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x9x2xf32>
    return %3 : tensor<1x9x2xf32>
  }
}
