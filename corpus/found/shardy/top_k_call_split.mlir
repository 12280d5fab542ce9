module {
  sdy.mesh @mesh = <["a"=2]>
  func.func private @f0(%arg0: tensor<f32>, %arg1: tensor<f32>, %arg2: tensor<i32>, %arg3: tensor<i32>) -> (tensor<i1>) {
    %0 = stablehlo.compare GT, %arg0, %arg1, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
    return %0 : tensor<i1>
  }
  func.func public @main(%arg0: tensor<2x1xf32>) -> (tensor<2x1xf32>) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{}, {"a"}]> : tensor<2x1xf32>
    %1:2 = "stablehlo.custom_call"(%0) <{call_target_name = "TopK", called_computations = [@f0]}> : (tensor<2x1xf32>) -> (tensor<2x1xf32>, tensor<2x1xi32>)
    return %1#0 : tensor<2x1xf32>
  }
}
