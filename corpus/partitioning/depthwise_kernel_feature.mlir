module {
  sdy.mesh @other = <["a"=2]>
  func.func public @main(%arg0: tensor<2x2x2x3xf32>, %arg1: tensor<1x2x2x2xf32>) -> (tensor<2x2x2x1xf32>) {
    %0 = sdy.sharding_constraint %arg1 <@other, [{"a"}, {}, {}, {}]> : tensor<1x2x2x2xf32>
    %1 = stablehlo.convolution(%arg0, %0) dim_numbers = [1, f, b, 0]x[i, o, 1, 0]->[0, f, b, 1], window = {} {batch_group_count = 1 : i64, feature_group_count = 2 : i64} : (tensor<2x2x2x3xf32>, tensor<1x2x2x2xf32>) -> tensor<2x2x2x1xf32>
    %2 = stablehlo.constant dense<-100.0> : tensor<f32>
    %3 = stablehlo.constant dense<100.0> : tensor<f32>
    %4 = stablehlo.clamp %2, %1, %3 : (tensor<f32>, tensor<2x2x2x1xf32>, tensor<f32>) -> tensor<2x2x2x1xf32>
    return %4 : tensor<2x2x2x1xf32>
  }
}
