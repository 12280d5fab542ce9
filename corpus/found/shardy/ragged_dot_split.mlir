module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2x1x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}, {}]>}, %arg1: tensor<12x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}, %arg2: tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) -> (tensor<12x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}) {
    %0 = "chlo.ragged_dot"(%arg1, %arg0, %arg2) <{ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}> : (tensor<12x1xf32>, tensor<2x1x4xf32>, tensor<2xi32>) -> tensor<12x4xf32>
    return %0 : tensor<12x4xf32>
  }
}
