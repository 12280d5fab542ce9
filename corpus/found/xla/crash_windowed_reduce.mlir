module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<163840xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}, %arg1: tensor<163840x3xf32>) -> (tensor<163840xf32>) {
    %0 = stablehlo.broadcast_in_dim %arg0, dims = [0] : (tensor<163840xf32>) -> tensor<163840x163840xf32>
    %1 = sdy.sharding_constraint %arg1 <@mesh, [{}, {"a"}]> : tensor<163840x3xf32>
    %2 = stablehlo.dot_general %0, %1, contracting_dims = [1] x [0] : (tensor<163840x163840xf32>, tensor<163840x3xf32>) -> tensor<163840x3xf32>
    %3 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %4 = stablehlo.reduce(%2 init: %3) applies stablehlo.maximum across dimensions = [1] : (tensor<163840x3xf32>, tensor<f32>) -> tensor<163840xf32>
    return %4 : tensor<163840xf32>
  }
}
