module {
  sdy.mesh @mesh = <["a"=2, "b"=1, "c"=2]>
  func.func public @main(%arg0: tensor<i32>) -> (tensor<1x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"c"}]>}) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, []>] out_shardings=[<@mesh, [{}, {}]>] manual_axes={"b"} (%arg1: tensor<i32>) {
      %1 = stablehlo.iota dim = 1 : tensor<1x2xi32>
      %2 = "stablehlo.all_reduce"(%1) <{replica_groups = dense<[[0], [1], [2], [3]]> : tensor<4x1xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}> ({
      ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>):
        %3 = stablehlo.add %arg2, %arg3 : tensor<i32>
        stablehlo.return %3 : tensor<i32>
      }) : (tensor<1x2xi32>) -> tensor<1x2xi32>
      sdy.return %2 : tensor<1x2xi32>
    } : (tensor<i32>) -> tensor<1x2xi32>
    return %0 : tensor<1x2xi32>
  }
}
