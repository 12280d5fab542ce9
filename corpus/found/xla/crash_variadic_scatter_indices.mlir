module {
  sdy.mesh @mesh = <["a"=2, "c"=2]>
  func.func public @main(%arg0: tensor<2x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}, %arg1: tensor<2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}, %arg2: tensor<1xf32>, %arg3: tensor<1xf32>, %arg4: tensor<2xf32>) -> (tensor<1xf32>) {
    %0:2 = "stablehlo.scatter"(%arg2, %arg3, %arg0, %arg1, %arg4) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ^bb0(%arg5: tensor<f32>, %arg6: tensor<f32>, %arg7: tensor<f32>, %arg8: tensor<f32>):
      %1 = stablehlo.add %arg5, %arg7 : tensor<f32>
      %2 = stablehlo.add %arg6, %arg8 : tensor<f32>
      stablehlo.return %1, %2 : tensor<f32>, tensor<f32>
    }) : (tensor<1xf32>, tensor<1xf32>, tensor<2x1xi32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<1xf32>, tensor<1xf32>)
    return %0#1 : tensor<1xf32>
  }
}
