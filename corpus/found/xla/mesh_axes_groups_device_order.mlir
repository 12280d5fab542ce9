module {
  sdy.mesh @mesh = <["a"=2, "b"=3], device_ids=[0, 5, 4, 1, 3, 2]>
  func.func public @main(%arg0: tensor<2x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}) -> (tensor<1x6xf32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, [{"a"}, {}]>] out_shardings=[<@mesh, [{}, {"a", "b"}]>] manual_axes={"a", "b"} (%arg1: tensor<1x2xf32>) {
      %1 = "stablehlo.reduce_scatter"(%arg1) <{scatter_dimension = 1 : i64, replica_groups = #stablehlo.replica_group_mesh_axes<mesh = @mesh, axes = [#stablehlo.axis_ref<name = "a">]>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}> ({
      ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
        %2 = stablehlo.add %arg2, %arg3 : tensor<f32>
        stablehlo.return %2 : tensor<f32>
      }) : (tensor<1x2xf32>) -> tensor<1x1xf32>
      sdy.return %1 : tensor<1x1xf32>
    } : (tensor<2x2xf32>) -> tensor<1x6xf32>
    return %0 : tensor<1x6xf32>
  }
}
