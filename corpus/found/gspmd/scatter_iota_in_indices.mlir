module {
  sdy.mesh @mesh = <["a"=2, "c"=3]>
  func.func public @main(%arg0: tensor<4x2x1xi32>, %arg1: tensor<4x1xi32>, %arg2: tensor<1x4x2xi32>) -> (tensor<4x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}) {
    %0 = stablehlo.iota dim = 0 : tensor<4x2x1xi32>
    %1 = stablehlo.concatenate %0, %arg0, dim = 2 {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"c"}, {}, {}]>]>} : (tensor<4x2x1xi32>, tensor<4x2x1xi32>) -> tensor<4x2x2xi32>
    %2 = "stablehlo.scatter"(%arg1, %1, %arg2) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [1], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 2>}> ({
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
      %3 = stablehlo.xor %arg3, %arg4 : tensor<i32>
      stablehlo.return %3 : tensor<i32>
    }) : (tensor<4x1xi32>, tensor<4x2x2xi32>, tensor<1x4x2xi32>) -> tensor<4x1xi32>
    return %2 : tensor<4x1xi32>
  }
}
