module {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<1x1xi32>) -> (tensor<1x1xi32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, [{}, {}]>] out_shardings=[<@mesh, [{}, {}]>] manual_axes={"b"} (%arg1: tensor<1x1xi32>) {
      %1 = stablehlo.iota dim = 0 : tensor<1xi32>
      %2:2 = "stablehlo.all_reduce"(%arg1, %1) <{replica_groups = dense<[[0, 1], [2, 3]]> : tensor<2x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}> ({
      ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>):
        %3 = stablehlo.add %arg2, %arg3 : tensor<i32>
        stablehlo.return %3 : tensor<i32>
      }) : (tensor<1x1xi32>, tensor<1xi32>) -> (tensor<1x1xi32>, tensor<1xi32>)
      %4 = "stablehlo.all_reduce"(%2#0) <{replica_groups = dense<[[0, 1], [2, 3]]> : tensor<2x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}> ({
      ^bb0(%arg4: tensor<i32>, %arg5: tensor<i32>):
        %5 = stablehlo.add %arg4, %arg5 : tensor<i32>
        stablehlo.return %5 : tensor<i32>
      }) : (tensor<1x1xi32>) -> tensor<1x1xi32>
      sdy.return %4 : tensor<1x1xi32>
    } : (tensor<1x1xi32>) -> tensor<1x1xi32>
    return %0 : tensor<1x1xi32>
  }
}
