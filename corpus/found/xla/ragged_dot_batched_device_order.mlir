module {
  sdy.mesh @mesh = <["a"=2, "b"=2], device_ids=[1, 3, 0, 2]>
  func.func public @main(%arg0: tensor<4x4x4xf32>, %arg1: tensor<4xi32>, %arg2: tensor<4x4x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {"b"}, {}]>}) -> (tensor<4x4x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}, {}, {"a"}]>}) {
    %0 = "chlo.ragged_dot"(%arg0, %arg2, %arg1) <{ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [0], lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0]>}> : (tensor<4x4x4xf32>, tensor<4x4x6xf32>, tensor<4xi32>) -> tensor<4x4x6xf32>
    return %0 : tensor<4x4x6xf32>
  }
}
