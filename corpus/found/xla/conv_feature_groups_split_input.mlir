module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<1x6x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"a"}]>}, %arg1: tensor<1x1x12xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"a"}]>}) -> (tensor<1x6x1xi32>) {
    %0 = stablehlo.convolution(%arg1, %arg0) dim_numbers = [0, b, f]x[0, o, i]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 6 : i64} : (tensor<1x1x12xi32>, tensor<1x6x2xi32>) -> tensor<1x6x1xi32>
    return %0 : tensor<1x6x1xi32>
  }
}
