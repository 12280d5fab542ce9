module {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<f32>) -> (tensor<1x4xf32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, []>] out_shardings=[<@mesh, [{}, {"a"}]>] manual_axes={"a"} (%arg1: tensor<f32>) {
      %1 = stablehlo.iota dim = 0 : tensor<1x1xf32>
      %2 = "stablehlo.all_gather"(%1) <{all_gather_dim = 1 : i64, replica_groups = #stablehlo.replica_group_mesh_axes<mesh = @mesh, axes = [#stablehlo.axis_ref<name = "a">]>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}> : (tensor<1x1xf32>) -> tensor<1x2xf32>
      sdy.return %2 : tensor<1x2xf32>
    } : (tensor<f32>) -> tensor<1x4xf32>
    return %0 : tensor<1x4xf32>
  }
}
