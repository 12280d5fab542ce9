module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<1x1xi32>, %arg1: tensor<1x1xi32>) -> (tensor<1x1xi32>) {
    %0 = sdy.sharding_constraint %arg1 <@mesh, [{"b"}, {}]> : tensor<1x1xi32>
    %1 = stablehlo.convolution(%arg0, %0) dim_numbers = [b, f]x[i, o]->[b, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x1xi32>
    return %1 : tensor<1x1xi32>
  }
}
