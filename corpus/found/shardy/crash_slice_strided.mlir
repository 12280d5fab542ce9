module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<1xf32>) -> (tensor<1xf32>) {
    %0 = stablehlo.slice %arg0 [0:1:2] {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b"}]>]>} : (tensor<1xf32>) -> tensor<1xf32>
    return %0 : tensor<1xf32>
  }
}
