module @case attributes {mhlo.num_partitions = 4 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["x"=4]>
  func.func public @main(%arg0: tensor<2x4x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}, {}]>}, %arg1: tensor<2x4x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}, {}]>}) -> (tensor<8x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}) {
    %c0 = stablehlo.constant dense<0> : tensor<i32>
    %c1 = stablehlo.constant dense<1> : tensor<i32>
    %c2 = stablehlo.constant dense<2> : tensor<i32>
    %z = stablehlo.constant dense<0.0> : tensor<8x2xf32>
    %w:2 = stablehlo.while(%n = %c0, %acc = %z) : tensor<i32>, tensor<8x2xf32>
    cond {
      %p = stablehlo.compare LT, %n, %c2, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %p : tensor<i1>
    } do {
      %i = stablehlo.dynamic_slice %arg0, %n, %c0, %c0, sizes = [1, 4, 1] : (tensor<2x4x1xi32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x4x1xi32>
      %u = stablehlo.dynamic_slice %arg1, %n, %c0, %c0, sizes = [1, 4, 2] : (tensor<2x4x2xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x4x2xf32>
      %s = "stablehlo.scatter"(%z, %i, %u) ({
    ^bb0(%old: tensor<f32>, %new: tensor<f32>):
      %r = stablehlo.add %old, %new : tensor<f32>
      stablehlo.return %r : tensor<f32>
    }) {indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 2>, unique_indices = false} : (tensor<8x2xf32>, tensor<1x4x1xi32>, tensor<1x4x2xf32>) -> tensor<8x2xf32>
      %a = stablehlo.add %acc, %s : tensor<8x2xf32>
      %m = stablehlo.add %n, %c1 : tensor<i32>
      stablehlo.return %m, %a : tensor<i32>, tensor<8x2xf32>
    }
    return %w#1 : tensor<8x2xf32>
  }
}
