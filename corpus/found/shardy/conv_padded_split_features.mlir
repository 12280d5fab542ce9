module {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<1x1x2xi32>, %arg1: tensor<1x1x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"b"}]>}) -> (tensor<2x1x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}, {}]>}) {
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [0, b, f]x[o, 0, i]->[0, f, b], window = {pad = [[0, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x2xi32>, tensor<1x1x2xi32>) -> tensor<2x1x1xi32>
    return %0 : tensor<2x1x1xi32>
  }
}
