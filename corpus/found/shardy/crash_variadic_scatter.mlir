module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<2x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}, {}]>}, %arg1: tensor<1xi32>, %arg2: tensor<1xi32>, %arg3: tensor<2x1xi32>, %arg4: tensor<2x1xi32>) -> (tensor<1xi32>) {
    %0:2 = "stablehlo.scatter"(%arg2, %arg1, %arg0, %arg3, %arg4) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ^bb0(%arg5: tensor<i32>, %arg6: tensor<i32>, %arg7: tensor<i32>, %arg8: tensor<i32>):
      %1 = stablehlo.multiply %arg5, %arg7 : tensor<i32>
      %2 = stablehlo.multiply %arg6, %arg8 : tensor<i32>
      stablehlo.return %1, %2 : tensor<i32>, tensor<i32>
    }) : (tensor<1xi32>, tensor<1xi32>, tensor<2x1xi32>, tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<1xi32>, tensor<1xi32>)
    return %0#0 : tensor<1xi32>
  }
}
