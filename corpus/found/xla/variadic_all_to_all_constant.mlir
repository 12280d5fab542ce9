module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) -> (tensor<12xf32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, [{}]>] out_shardings=[<@mesh, [{"a"}]>] manual_axes={"a"} (%arg1: tensor<6xf32>) {
      %1 = stablehlo.constant dense<1.0> : tensor<6xf32>
      %2:2 = "stablehlo.all_to_all"(%arg1, %1) <{split_dimension = 0 : i64, concat_dimension = 0 : i64, split_count = 2 : i64, replica_groups = dense<[[1, 0]]> : tensor<1x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>}> : (tensor<6xf32>, tensor<6xf32>) -> (tensor<6xf32>, tensor<6xf32>)
      sdy.return %2#0 : tensor<6xf32>
    } : (tensor<6xf32>) -> tensor<12xf32>
    return %0 : tensor<12xf32>
  }
}
