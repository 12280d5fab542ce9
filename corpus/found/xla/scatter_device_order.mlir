module {
  sdy.mesh @mesh = <["a"=2, "b"=2, "c"=2], device_ids=[3, 4, 6, 2, 7, 5, 1, 0]>
  func.func public @main(%arg0: tensor<2xi32>, %arg1: tensor<2x1xi32>, %arg2: tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}]>}) -> (tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}]>}) {
    %0 = "stablehlo.scatter"(%arg0, %arg1, %arg2) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
      %1 = stablehlo.add %arg3, %arg4 : tensor<i32>
      stablehlo.return %1 : tensor<i32>
    }) : (tensor<2xi32>, tensor<2x1xi32>, tensor<2xi32>) -> tensor<2xi32>
    return %0 : tensor<2xi32>
  }
}
