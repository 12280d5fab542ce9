module {
  sdy.mesh @mesh = <["a"=1, "b"=1, "c"=2, "d"=2], device_ids=[3, 2, 0, 1]>
  func.func public @main(%arg0: tensor<f32>) -> (tensor<1xf32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, []>] out_shardings=[<@mesh, [{}]>] manual_axes={"a", "b", "c"} (%arg1: tensor<f32>) {
      %1 = stablehlo.constant dense<1.0> : tensor<1xf32>
      %2 = "stablehlo.all_reduce"(%1) <{replica_groups = dense<[[3, 0], [2, 1]]> : tensor<2x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}> ({
      ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
        %3 = stablehlo.add %arg2, %arg3 : tensor<f32>
        stablehlo.return %3 : tensor<f32>
      }) : (tensor<1xf32>) -> tensor<1xf32>
      sdy.return %2 : tensor<1xf32>
    } : (tensor<f32>) -> tensor<1xf32>
    return %0 : tensor<1xf32>
  }
}
