module {
  sdy.mesh @mesh = <["a"=4]>
  func.func public @main(%arg0: tensor<12x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}, %arg1: tensor<1x6xf32>) -> (tensor<6x2xf32>) {
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f]x[i, o]->[f, b], window = {} {batch_group_count = 6 : i64, feature_group_count = 1 : i64} : (tensor<12x1xf32>, tensor<1x6xf32>) -> tensor<6x2xf32>
    return %0 : tensor<6x2xf32>
  }
}
