module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}, %arg1: tensor<i32>) -> (tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) {
    %0 = stablehlo.pad %arg0, %arg1, low = [-1], high = [1], interior = [0] : (tensor<2xi32>, tensor<i32>) -> tensor<2xi32>
    return %0 : tensor<2xi32>
  }
}
