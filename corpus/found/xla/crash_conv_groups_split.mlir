module {
  sdy.mesh @mesh = <["a"=2, "b"=4]>
  func.func public @main(%arg0: tensor<3x4x1xi32>, %arg1: tensor<4x2x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}, {"a"}, {}]>}) -> (tensor<1x4x2xi32>) {
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [0, f, b]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 2 : i64} : (tensor<3x4x1xi32>, tensor<4x2x2xi32>) -> tensor<1x4x2xi32>
    return %0 : tensor<1x4x2xi32>
  }
}
