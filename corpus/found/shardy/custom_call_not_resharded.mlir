module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<1x4x2x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}, {}, {}]>}) -> (tensor<1x4x2x1xi32>) {
    %0 = "stablehlo.custom_call"(%arg0) <{call_target_name = "kernel_1"}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}, {}, {}, {}]>]>, sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k, l])->([i, j, k, l]) {i=1, j=4, k=2, l=1} need_replication={i}, custom>} : (tensor<1x4x2x1xi32>) -> tensor<1x4x2x1xi32>
    return %0 : tensor<1x4x2x1xi32>
  }
}
