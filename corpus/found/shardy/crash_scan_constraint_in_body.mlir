module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%rows: tensor<2x2xi32>, %first: tensor<2xi32>) -> tensor<2xi32> {
    %0 = chlo.scan(%rows) inits (%first) dimension=1 attributes {is_associative = false, is_reverse = false} {
    ^bb0(%row: tensor<2xi32>, %carry: tensor<2xi32>):
      %1 = sdy.sharding_constraint %row <@mesh, [{"a"}]> : tensor<2xi32>
      stablehlo.return %1 : tensor<2xi32>
    } : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2xi32>
    return %0 : tensor<2xi32>
  }
}
