module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%rows: tensor<6x2xf32>, %first: tensor<2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) -> (tensor<6x2xf32>, tensor<2xf32>) {
    %0:2 = chlo.scan(%rows) inits (%first) dimension=0 attributes {is_associative = true, is_reverse = false} {
    ^bb0(%row: tensor<2xf32>, %carry: tensor<2xf32>):
      %sum = stablehlo.add %row, %carry : tensor<2xf32>
      stablehlo.return %sum, %sum : tensor<2xf32>, tensor<2xf32>
    } : (tensor<6x2xf32>, tensor<2xf32>) -> (tensor<6x2xf32>, tensor<2xf32>)
    return %0#0, %0#1 : tensor<6x2xf32>, tensor<2xf32>
  }
}
