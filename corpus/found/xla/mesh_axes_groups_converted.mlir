module {
  sdy.mesh @mesh = <["b"=2], device_ids=[1, 0]>
  func.func public @main(%arg0: tensor<2x1x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {}]>}) -> (tensor<1x1x2xf32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, [{}, {}, {"b"}]>] out_shardings=[<@mesh, [{}, {}, {"b"}]>] manual_axes={"b"} (%arg1: tensor<2x1x1xi32>) {
      %1 = stablehlo.convert %arg1 : (tensor<2x1x1xi32>) -> tensor<2x1x1xf32>
      %2 = "stablehlo.reduce_scatter"(%1) <{scatter_dimension = 0 : i64, replica_groups = #stablehlo.replica_group_mesh_axes<mesh = @mesh, axes = [#stablehlo.axis_ref<name = "b">]>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}> ({
      ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
        %3 = stablehlo.add %arg2, %arg3 : tensor<f32>
        stablehlo.return %3 : tensor<f32>
      }) : (tensor<2x1x1xf32>) -> tensor<1x1x1xf32>
      sdy.return %2 : tensor<1x1x1xf32>
    } : (tensor<2x1x2xi32>) -> tensor<1x1x2xf32>
    return %0 : tensor<1x1x2xf32>
  }
}
