module {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<1x1x2xi32>, %arg1: tensor<1x2x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}, {"b"}]>}) -> (tensor<1x1x3xi32>) {
    %0 = stablehlo.convolution(%arg1, %arg0) dim_numbers = [b, f, 0]x[o, 0, i]->[f, b, 0], window = {pad = [[1, 0]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2x2xi32>, tensor<1x1x2xi32>) -> tensor<1x1x3xi32>
    return %0 : tensor<1x1x3xi32>
  }
}
