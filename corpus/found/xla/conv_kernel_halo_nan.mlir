module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<1xi32>, %arg1: tensor<1x1xf32>, %arg2: tensor<1x4x1xf32>, %arg3: tensor<1x3x1xf32>) -> (tensor<2x1x1xf32>) {
    %0 = "stablehlo.scatter"(%arg2, %arg0, %arg1) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1], inserted_window_dims = [2], scatter_dims_to_operand_dims = [1], index_vector_dim = 0>}> ({
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      %1 = stablehlo.minimum %arg4, %arg5 : tensor<f32>
      stablehlo.return %1 : tensor<f32>
    }) : (tensor<1x4x1xf32>, tensor<1xi32>, tensor<1x1xf32>) -> tensor<1x4x1xf32>
    %2 = sdy.sharding_constraint %arg3 <@mesh, [{}, {"a"}, {}]> : tensor<1x3x1xf32>
    %3 = stablehlo.convolution(%0, %2) dim_numbers = [f, 0, b]x[o, 0, i]->[0, b, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x1xf32>, tensor<1x3x1xf32>) -> tensor<2x1x1xf32>
    return %3 : tensor<2x1x1xf32>
  }
}
