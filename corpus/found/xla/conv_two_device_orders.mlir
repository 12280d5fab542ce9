module {
  sdy.mesh @mesh = <["a"=2, "b"=2, "c"=2]>
  sdy.mesh @other = <["a"=2, "b"=2, "c"=2], device_ids=[4, 1, 0, 5, 7, 2, 3, 6]>
  func.func public @main(%arg0: tensor<2x4x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"c", "b"}, {}]>}, %arg1: tensor<1x2x2xf32> {sdy.sharding = #sdy.sharding<@other, [{}, {"b"}, {"c"}]>}) -> (tensor<1x4x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"c", "b"}, {}]>}) {
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [f, b, 0]x[o, 0, i]->[0, b, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x4x2xf32>, tensor<1x2x2xf32>) -> tensor<1x4x1xf32>
    return %0 : tensor<1x4x1xf32>
  }
}
