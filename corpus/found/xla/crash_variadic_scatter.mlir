module {
  sdy.mesh @mesh = <["c"=2]>
  func.func public @main(%arg0: tensor<1x1xi32>, %arg1: tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}, %arg2: tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"c"}]>}, %arg3: tensor<1x1xi32>, %arg4: tensor<2x1xi32>) -> (tensor<1x1xi32>) {
    %0:2 = "stablehlo.scatter"(%arg3, %arg0, %arg4, %arg1, %arg2) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ^bb0(%arg5: tensor<i32>, %arg6: tensor<i32>, %arg7: tensor<i32>, %arg8: tensor<i32>):
      %1 = stablehlo.xor %arg5, %arg7 : tensor<i32>
      %2 = stablehlo.minimum %arg6, %arg8 : tensor<i32>
      stablehlo.return %1, %2 : tensor<i32>, tensor<i32>
    }) : (tensor<1x1xi32>, tensor<1x1xi32>, tensor<2x1xi32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<1x1xi32>, tensor<1x1xi32>)
    return %0#0 : tensor<1x1xi32>
  }
}
