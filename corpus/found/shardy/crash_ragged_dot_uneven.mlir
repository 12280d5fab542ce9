module {
  sdy.mesh @mesh = <["b"=3]>
  func.func public @main(%arg0: tensor<12x5xi32>, %arg1: tensor<2x5x9xi32>, %arg2: tensor<2xi32>) -> (tensor<12x9xi32>) {
    %0 = sdy.sharding_constraint %arg2 <@mesh, [{"b"}]> : tensor<2xi32>
    %1 = "chlo.ragged_dot"(%arg0, %arg1, %0) <{ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}> : (tensor<12x5xi32>, tensor<2x5x9xi32>, tensor<2xi32>) -> tensor<12x9xi32>
    return %1 : tensor<12x9xi32>
  }
}
