module {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<1xi32>, %arg1: tensor<1x1x2xi32>, %arg2: tensor<1x2xi32>) -> (tensor<1xi32>) {
    %0 = sdy.sharding_constraint %arg2 <@mesh, [{"a"}, {"b"}]> : tensor<1x2xi32>
    %1 = "stablehlo.scatter"(%arg0, %arg1, %0) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 0>}> ({
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
      %2 = stablehlo.maximum %arg3, %arg4 : tensor<i32>
      stablehlo.return %2 : tensor<i32>
    }) : (tensor<1xi32>, tensor<1x1x2xi32>, tensor<1x2xi32>) -> tensor<1xi32>
    return %1 : tensor<1xi32>
  }
}
