module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<2x1x1xi32>, %arg1: tensor<2x1x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}, {}, {}]>}) -> (tensor<1x1x1xi32>) {
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [0, b, f]x[0, i, o]->[b, f, 0], window = {stride = [2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x1x1xi32>, tensor<2x1x1xi32>) -> tensor<1x1x1xi32>
    return %0 : tensor<1x1x1xi32>
  }
}
