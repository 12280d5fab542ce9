module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<f32>, %arg1: tensor<f32>, %arg2: tensor<4xf32>) -> (tensor<3xf32>, tensor<f32>) {
    %0 = "stablehlo.sort"(%arg2) <{dimension = 0 : i64, is_stable = false}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %1 = stablehlo.compare GT, %arg3, %arg4, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %1 : tensor<i1>
    }) : (tensor<4xf32>) -> tensor<4xf32>
    %2 = stablehlo.pad %0, %arg0, low = [0], high = [-1], interior = [0] {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b"}]>]>} : (tensor<4xf32>, tensor<f32>) -> tensor<3xf32>
    return %2, %arg1 : tensor<3xf32>, tensor<f32>
  }
}
