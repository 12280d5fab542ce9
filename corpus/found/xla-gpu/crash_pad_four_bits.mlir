module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<ui4>, %arg1: tensor<2xui4>) -> (tensor<1xui4>) {
    %0 = stablehlo.pad %arg1, %arg0, low = [-1], high = [0], interior = [0] : (tensor<2xui4>, tensor<ui4>) -> tensor<1xui4>
    return %0 : tensor<1xui4>
  }
}
