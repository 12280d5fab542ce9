module {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}, %arg1: tensor<2x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {"b"}]>}, %arg2: tensor<2x2xi32>, %arg3: tensor<2xi32>, %arg4: tensor<2x2x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}, {}]>}) -> (tensor<2xi32>) {
    %0:2 = "stablehlo.scatter"(%arg3, %arg0, %arg4, %arg1, %arg2) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 2>}> ({
    ^bb0(%arg5: tensor<i32>, %arg6: tensor<i32>, %arg7: tensor<i32>, %arg8: tensor<i32>):
      %1 = stablehlo.or %arg5, %arg7 : tensor<i32>
      %2 = stablehlo.add %arg6, %arg8 : tensor<i32>
      stablehlo.return %1, %2 : tensor<i32>, tensor<i32>
    }) {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{?}]>, <@mesh, [{}]>]>} : (tensor<2xi32>, tensor<2xi32>, tensor<2x2x1xi32>, tensor<2x2xi32>, tensor<2x2xi32>) -> (tensor<2xi32>, tensor<2xi32>)
    return %0#1 : tensor<2xi32>
  }
}
