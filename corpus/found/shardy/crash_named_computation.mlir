module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<i32>) -> (tensor<1xi32>) {
    %0 = sdy.named_computation<"n1">(%arg0) out_shardings=[<@mesh, [{}]>] (%arg1: tensor<i32>) {
      %1 = stablehlo.iota dim = 0 : tensor<1xi32>
      sdy.return %1 : tensor<1xi32>
    } : (tensor<i32>) -> tensor<1xi32>
    return %0 : tensor<1xi32>
  }
}
