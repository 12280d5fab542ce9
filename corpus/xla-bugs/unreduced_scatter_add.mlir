module @case attributes {mhlo.num_partitions = 4 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["x"=2, "y"=2]>
  func.func public @main(%arg0: tensor<4x4x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {"y"}, {}]>}, %arg1: tensor<4x4x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {"y"}, {}]>}) -> (tensor<8x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"y"}, {}]>}) {
    %z = stablehlo.constant dense<0.0> : tensor<8x2xf32>
    %0 = "stablehlo.scatter"(%z, %arg0, %arg1) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 2>, unique_indices = false}> ({
    ^bb0(%old: tensor<f32>, %new: tensor<f32>):
      %r = stablehlo.add %old, %new : tensor<f32>
      stablehlo.return %r : tensor<f32>
    }) : (tensor<8x2xf32>, tensor<4x4x1xi32>, tensor<4x4x2xf32>) -> tensor<8x2xf32>
    %1 = sdy.sharding_constraint %0 <@mesh, [{"y"}, {}], unreduced={"x"}> : tensor<8x2xf32>
    %2 = sdy.sharding_constraint %1 <@mesh, [{"y"}, {}]> : tensor<8x2xf32>
    return %2 : tensor<8x2xf32>
  }
}
