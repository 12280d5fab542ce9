module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<1xi1>) -> (tensor<2xi1>) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{"a"}]> : tensor<1xi1>
    %1 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<1xi1>) -> tensor<2xi1>
    return %1 : tensor<2xi1>
  }
}
