module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<i32>) -> (tensor<2x1xi32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, []>] out_shardings=[<@mesh, [{}, {}]>] manual_axes={} (%arg1: tensor<i32>) {
      %1 = stablehlo.iota dim = 1 {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b"}, {}]>]>} : tensor<2x1xi32>
      %2:2 = "chlo.top_k"(%1) <{k = 1 : i64}> : (tensor<2x1xi32>) -> (tensor<2x1xi32>, tensor<2x1xi32>)
      sdy.return %2#0 : tensor<2x1xi32>
    } : (tensor<i32>) -> tensor<2x1xi32>
    return %0 : tensor<2x1xi32>
  }
}
