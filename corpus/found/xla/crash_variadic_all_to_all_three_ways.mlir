module {
  sdy.mesh @mesh = <["a"=2, "b"=3]>
  func.func public @main(%arg0: tensor<6xf32>) -> (tensor<18xf32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, [{"b", "a"}]>] out_shardings=[<@mesh, [{"b"}]>] manual_axes={"a", "b"} (%arg1: tensor<1xf32>) {
      %1 = stablehlo.iota dim = 0 : tensor<6xf32>
      %2:2 = "stablehlo.all_to_all"(%1, %1) <{split_dimension = 0 : i64, concat_dimension = 0 : i64, split_count = 3 : i64, replica_groups = dense<[[0, 1, 2], [3, 4, 5]]> : tensor<2x3xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>}> : (tensor<6xf32>, tensor<6xf32>) -> (tensor<6xf32>, tensor<6xf32>)
      sdy.return %2#0 : tensor<6xf32>
    } : (tensor<6xf32>) -> tensor<18xf32>
    return %0 : tensor<18xf32>
  }
}
