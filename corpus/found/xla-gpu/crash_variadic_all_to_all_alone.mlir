module {
  sdy.mesh @mesh = <["a"=3, "b"=1]>
  func.func public @main(%arg0: tensor<3xf32>) -> (tensor<10x1x6xf32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, [{"a"}]>] out_shardings=[<@mesh, [{}, {}, {}]>] manual_axes={"a", "b"} (%arg1: tensor<1xf32>) {
      %1 = stablehlo.iota dim = 0 : tensor<10x1x6xf32>
      %2:2 = "stablehlo.all_to_all"(%1, %1) <{split_dimension = 2 : i64, concat_dimension = 0 : i64, split_count = 1 : i64, replica_groups = dense<[[0], [2], [1]]> : tensor<3x1xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>}> : (tensor<10x1x6xf32>, tensor<10x1x6xf32>) -> (tensor<10x1x6xf32>, tensor<10x1x6xf32>)
      sdy.return %2#0 : tensor<10x1x6xf32>
    } : (tensor<3xf32>) -> tensor<10x1x6xf32>
    return %0 : tensor<10x1x6xf32>
  }
}
