module {
  sdy.mesh @mesh = <["b"=3]>
  func.func public @main(%arg0: tensor<4x1x1xi32>) -> (tensor<2x2xi32>) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{"b"}, {}, {}]> : tensor<4x1x1xi32>
    %1 = stablehlo.reshape %0 {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b"}, {}]>]>} : (tensor<4x1x1xi32>) -> tensor<2x2xi32>
    return %1 : tensor<2x2xi32>
  }
}
