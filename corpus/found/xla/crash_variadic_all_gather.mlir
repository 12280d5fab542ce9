module {
  sdy.mesh @mesh = <["a"=5]>
  func.func public @main(%arg0: tensor<1x5xf32>) -> (tensor<1x5xf32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, [{}, {"a"}]>] out_shardings=[<@mesh, [{}, {}]>] manual_axes={"a"} (%arg1: tensor<1x1xf32>) {
      %1 = stablehlo.iota dim = 0 : tensor<1x2xf32>
      %2:2 = "stablehlo.all_gather"(%arg1, %1) <{all_gather_dim = 1 : i64, replica_groups = dense<[[1, 0, 4, 3, 2]]> : tensor<1x5xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}> : (tensor<1x1xf32>, tensor<1x2xf32>) -> (tensor<1x5xf32>, tensor<1x10xf32>)
      sdy.return %2#0 : tensor<1x5xf32>
    } : (tensor<1x5xf32>) -> tensor<1x5xf32>
    return %0 : tensor<1x5xf32>
  }
}
