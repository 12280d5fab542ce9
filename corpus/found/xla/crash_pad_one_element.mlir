module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<1xi32>, %arg1: tensor<i32>) -> (tensor<5xi32>) {
    %0 = stablehlo.pad %arg0, %arg1, low = [4], high = [0], interior = [2] {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b"}]>]>} : (tensor<1xi32>, tensor<i32>) -> tensor<5xi32>
    return %0 : tensor<5xi32>
  }
}
