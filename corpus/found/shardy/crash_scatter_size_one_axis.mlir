module {
  sdy.mesh @mesh = <["b"=6, "d"=1]>
  func.func public @main(%arg0: tensor<1xi32>, %arg1: tensor<i32>, %arg2: tensor<1xi32>) -> (tensor<1xi32>) {
    %0 = "stablehlo.scatter"(%arg2, %arg0, %arg1) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 0>}> ({
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
      %1 = stablehlo.and %arg3, %arg4 : tensor<i32>
      stablehlo.return %1 : tensor<i32>
    }) {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b":(1)2, "d", "b":(2)3}]>]>} : (tensor<1xi32>, tensor<1xi32>, tensor<i32>) -> tensor<1xi32>
    return %0 : tensor<1xi32>
  }
}
