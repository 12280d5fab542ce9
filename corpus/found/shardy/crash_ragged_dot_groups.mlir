module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<6x3xf32>, %arg1: tensor<4xi32>, %arg2: tensor<4x3x3xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}, {}, {}]>}) -> (tensor<6x3xf32>) {
    %0 = "chlo.ragged_dot"(%arg0, %arg2, %arg1) <{ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}> : (tensor<6x3xf32>, tensor<4x3x3xf32>, tensor<4xi32>) -> tensor<6x3xf32>
    return %0 : tensor<6x3xf32>
  }
}
