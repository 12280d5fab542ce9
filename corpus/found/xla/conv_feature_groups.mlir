module {
  sdy.mesh @mesh = <["c"=2]>
  func.func public @main(%arg0: tensor<3x1xf32>, %arg1: tensor<1x6xf32>) -> (tensor<6x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"c"}, {}]>}) {
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [f, b]x[i, o]->[f, b], window = {} {batch_group_count = 1 : i64, feature_group_count = 3 : i64} : (tensor<3x1xf32>, tensor<1x6xf32>) -> tensor<6x1xf32>
    return %0 : tensor<6x1xf32>
  }
}
