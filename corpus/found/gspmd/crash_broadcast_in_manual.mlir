module {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<f32>) -> (tensor<1x1xf32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, []>] out_shardings=[<@mesh, [{}, {}]>] manual_axes={"b"} (%arg1: tensor<f32>) {
      %1 = stablehlo.iota dim = 1 : tensor<1x1xf32>
      %2 = "stablehlo.collective_broadcast"(%1) <{replica_groups = #stablehlo.replica_group_mesh_axes<mesh = @mesh, axes = [#stablehlo.axis_ref<name = "b">]>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>}> : (tensor<1x1xf32>) -> tensor<1x1xf32>
      %3 = "stablehlo.all_reduce"(%2) <{replica_groups = dense<[[0, 1], [2, 3]]> : tensor<2x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}> ({
      ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
        %4 = stablehlo.add %arg2, %arg3 : tensor<f32>
        stablehlo.return %4 : tensor<f32>
      }) : (tensor<1x1xf32>) -> tensor<1x1xf32>
      sdy.return %3 : tensor<1x1xf32>
    } : (tensor<f32>) -> tensor<1x1xf32>
    return %0 : tensor<1x1xf32>
  }
}
