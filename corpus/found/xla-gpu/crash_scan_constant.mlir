module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%rows: tensor<4xi32>, %first: tensor<i32>) -> (tensor<4xi32>, tensor<i32>) {
    %0:2 = chlo.scan(%rows) inits (%first) dimension=0 attributes {is_associative = false, is_reverse = false} {
    ^bb0(%row: tensor<i32>, %carry: tensor<i32>):
      %two = stablehlo.constant dense<2> : tensor<i32>
      %sum = stablehlo.add %row, %two : tensor<i32>
      stablehlo.return %sum, %sum : tensor<i32>, tensor<i32>
    } : (tensor<4xi32>, tensor<i32>) -> (tensor<4xi32>, tensor<i32>)
    return %0#0, %0#1 : tensor<4xi32>, tensor<i32>
  }
}
