module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<4xi32>) -> (tensor<4xi32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, [{"a"}]>] out_shardings=[<@mesh, [{"a"}]>] manual_axes={"a"} (%arg1: tensor<2xi32>) {
      %1 = stablehlo.iota dim = 0 : tensor<2xi32>
      %2:2 = "stablehlo.all_to_all"(%arg1, %1) <{split_dimension = 0 : i64, concat_dimension = 0 : i64, split_count = 2 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>}> : (tensor<2xi32>, tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>)
      sdy.return %2#0 : tensor<2xi32>
    } : (tensor<4xi32>) -> tensor<4xi32>
    return %0 : tensor<4xi32>
  }
}
