module {
  sdy.mesh @mesh = <["b"=3]>
  func.func public @main(%arg0: tensor<2x1xi32>, %arg1: tensor<6x1xi32>) -> (tensor<1x6xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"b"}]>}) {
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f]x[o, i]->[b, f], window = {} {batch_group_count = 2 : i64, feature_group_count = 1 : i64} : (tensor<2x1xi32>, tensor<6x1xi32>) -> tensor<1x6xi32>
    return %0 : tensor<1x6xi32>
  }
}
