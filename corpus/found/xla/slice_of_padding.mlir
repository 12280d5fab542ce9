module {
  sdy.mesh @mesh = <["a"=3]>
  func.func public @main(%arg0: tensor<i32>, %arg1: tensor<2xi32>) -> (tensor<2xi32>) {
    %0 = sdy.sharding_constraint %arg1 <@mesh, [{"a"}]> : tensor<2xi32>
    %1 = stablehlo.pad %0, %arg0, low = [2], high = [0], interior = [0] : (tensor<2xi32>, tensor<i32>) -> tensor<4xi32>
    %2 = stablehlo.slice %1 [0:2] : (tensor<4xi32>) -> tensor<2xi32>
    return %2 : tensor<2xi32>
  }
}
