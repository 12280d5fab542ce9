module {
  sdy.mesh @mesh = <["b"=3, "c"=3], device_ids=[0, 1, 8, 2, 4, 6, 7, 3, 5]>
  func.func public @main(%arg0: tensor<3x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"c"}, {}]>}, %arg1: tensor<3x1x1xf32>, %arg2: tensor<1x1xf32>) -> (tensor<1x1xf32>) {
    %0 = sdy.sharding_constraint %arg2 <@mesh, [{}, {"c"}]> : tensor<1x1xf32>
    %1 = "stablehlo.scatter"(%0, %arg0, %arg1) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1, 2], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %2 = stablehlo.add %arg3, %arg4 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<1x1xf32>, tensor<3x1xi32>, tensor<3x1x1xf32>) -> tensor<1x1xf32>
    return %1 : tensor<1x1xf32>
  }
}
