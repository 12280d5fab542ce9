module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<f32>) -> (tensor<i32>) {
    %0 = sdy.named_computation<"n9">(%arg0) (%arg1: tensor<f32>) {
      %1 = stablehlo.constant dense<1> : tensor<i32>
      sdy.return %1 : tensor<i32>
    } : (tensor<f32>) -> tensor<i32>
    return %0 : tensor<i32>
  }
}
