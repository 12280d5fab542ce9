module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%rows: tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}, %first: tensor<f32>) -> (tensor<4xf32>, tensor<f32>) {
    %0:2 = chlo.scan(%rows) inits (%first) dimension=0 attributes {is_associative = true, is_reverse = false} {
    ^bb0(%row: tensor<f32>, %carry: tensor<f32>):
      %sum = stablehlo.add %row, %carry : tensor<f32>
      stablehlo.return %sum, %sum : tensor<f32>, tensor<f32>
    } : (tensor<4xf32>, tensor<f32>) -> (tensor<4xf32>, tensor<f32>)
    return %0#0, %0#1 : tensor<4xf32>, tensor<f32>
  }
}
