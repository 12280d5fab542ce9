module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) -> (tensor<2xi32>) {
    %0 = stablehlo.constant dense<1> : tensor<i32>
    %1 = stablehlo.pad %arg0, %0, low = [-1], high = [0], interior = [1] : (tensor<2xi32>, tensor<i32>) -> tensor<2xi32>
    return %1 : tensor<2xi32>
  }
}
