module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2xi32>) -> (tensor<1x4x8xi32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, [{"a"}]>] out_shardings=[<@mesh, [{}, {"a"}, {}]>] manual_axes={"a"} (%arg1: tensor<1xi32>) {
      %1 = stablehlo.iota dim = 2 : tensor<1x4x4xi32>
      %2:2 = "stablehlo.all_to_all"(%1, %1) <{split_dimension = 1 : i64, concat_dimension = 2 : i64, split_count = 2 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>}> : (tensor<1x4x4xi32>, tensor<1x4x4xi32>) -> (tensor<1x2x8xi32>, tensor<1x2x8xi32>)
      sdy.return %2#0 : tensor<1x2x8xi32>
    } : (tensor<2xi32>) -> tensor<1x4x8xi32>
    return %0 : tensor<1x4x8xi32>
  }
}
