module {
  sdy.mesh @mesh = <["a"=6, "b"=4], device_ids=[0, 10, 20, 22, 13, 19, 16, 18, 4, 7, 11, 6, 9, 1, 12, 21, 14, 3, 17, 15, 2, 23, 8, 5]>
  func.func public @main(%arg0: tensor<1x1x1xi32>) -> (tensor<6x1x1xi32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, [{}, {}, {}]>] out_shardings=[<@mesh, [{"b"}, {}, {}]>] manual_axes={"a"} (%arg1: tensor<1x1x1xi32>) {
      %1 = "stablehlo.all_gather"(%arg1) <{all_gather_dim = 0 : i64, replica_groups = dense<[[0, 13, 4, 9, 14, 2], [10, 19, 7, 1, 3, 23], [20, 16, 11, 12, 17, 8], [22, 18, 6, 21, 15, 5]]> : tensor<4x6xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}> : (tensor<1x1x1xi32>) -> tensor<6x1x1xi32>
      sdy.return %1 : tensor<6x1x1xi32>
    } : (tensor<1x1x1xi32>) -> tensor<6x1x1xi32>
    return %0 : tensor<6x1x1xi32>
  }
}
