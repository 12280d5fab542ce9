module {
  sdy.mesh @mesh = <["a"=2, "c"=2]>
  func.func public @main(%arg0: tensor<4x1xf32>, %arg1: tensor<4x1xf32>) -> (tensor<4x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a", "c"}, {}]>}) {
    %0 = stablehlo.convolution(%arg1, %arg0) dim_numbers = [b, f]x[o, i]->[f, b], window = {} {batch_group_count = 2 : i64, feature_group_count = 1 : i64} : (tensor<4x1xf32>, tensor<4x1xf32>) -> tensor<4x2xf32>
    return %0 : tensor<4x2xf32>
  }
}
