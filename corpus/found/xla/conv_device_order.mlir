module {
  sdy.mesh @mesh = <["a"=2, "b"=2], device_ids=[2, 0, 1, 3]>
  func.func public @main(%arg0: tensor<2x2x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"b"}, {}]>}, %arg1: tensor<1x1x2xf32>) -> (tensor<2x2x1xf32>) {
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f, 0]x[0, o, i]->[0, b, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"a"}, {"b"}, {}]>]>} : (tensor<2x2x2xf32>, tensor<1x1x2xf32>) -> tensor<2x2x1xf32>
    return %0 : tensor<2x2x1xf32>
  }
}
