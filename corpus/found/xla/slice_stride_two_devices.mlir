module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<2xi1>) -> (tensor<1xi1>) {
    %0 = stablehlo.slice %arg0 [1:2:3] {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b"}]>]>} : (tensor<2xi1>) -> tensor<1xi1>
    return %0 : tensor<1xi1>
  }
}
