module {
  sdy.mesh @mesh = <["a"=4]>
  func.func public @main(%arg0: tensor<1x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}]>}, %arg1: tensor<2x2xf32>) -> (tensor<2x1xf32>) {
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f]x[o, i]->[f, b], window = {} {batch_group_count = 1 : i64, feature_group_count = 2 : i64} : (tensor<1x4xf32>, tensor<2x2xf32>) -> tensor<2x1xf32>
    return %0 : tensor<2x1xf32>
  }
}
