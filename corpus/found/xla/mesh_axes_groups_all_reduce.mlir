module {
  sdy.mesh @mesh = <["a"=2, "b"=2, "c"=2], device_ids=[1, 5, 6, 4, 7, 3, 2, 0]>
  func.func public @main(%arg0: tensor<1x2xf32>) -> (tensor<8x1xf32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, [{}, {"c"}]>] out_shardings=[<@mesh, [{"b", "a", "c"}, {}]>] manual_axes={"a", "b", "c"} (%arg1: tensor<1x1xf32>) {
      %1 = "stablehlo.all_reduce"(%arg1) <{replica_groups = #stablehlo.replica_group_mesh_axes<mesh = @mesh, axes = [#stablehlo.axis_ref<name = "c">]>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}> ({
      ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
        %2 = stablehlo.add %arg2, %arg3 : tensor<f32>
        stablehlo.return %2 : tensor<f32>
      }) : (tensor<1x1xf32>) -> tensor<1x1xf32>
      sdy.return %1 : tensor<1x1xf32>
    } : (tensor<1x2xf32>) -> tensor<8x1xf32>
    return %0 : tensor<8x1xf32>
  }
}
