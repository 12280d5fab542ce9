module {
  sdy.mesh @mesh = <["a"=2, "b"=3]>
  func.func public @main(%arg0: tensor<3x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{?}, {"a"}]>}) -> (tensor<1x18xi32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, [{"b", ?}, {?}]>] out_shardings=[<@mesh, [{}, {"b"}]>] manual_axes={"b"} (%arg1: tensor<1x2xi32>) {
      %1 = stablehlo.constant dense<0> : tensor<1x2xi32>
      sdy.sharding_group %arg1 group_id=1 : tensor<1x2xi32>
      sdy.sharding_group %1 group_id=1 : tensor<1x2xi32>
      %2 = stablehlo.add %arg1, %1 : tensor<1x2xi32>
      %3 = "stablehlo.all_gather"(%2) <{all_gather_dim = 1 : i64, replica_groups = dense<[[0, 1, 2], [3, 4, 5]]> : tensor<2x3xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}> : (tensor<1x2xi32>) -> tensor<1x6xi32>
      sdy.return %3 : tensor<1x6xi32>
    } : (tensor<3x2xi32>) -> tensor<1x18xi32>
    return %0 : tensor<1x18xi32>
  }
}
