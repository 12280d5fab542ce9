module @jit_f attributes {mhlo.num_partitions = 4 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["a"=4]> {stablehlo.mesh = {axes = [{name = "a", size = 4 : i64}]}}
  func.func public @main(%arg0: tensor<6x2x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {}]>}) -> (tensor<2x12xi32> {jax.result_info = "result", sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{"a"}, {}, {}]> : tensor<6x2x2xi32>
    %1 = stablehlo.reshape %0 : (tensor<6x2x2xi32>) -> tensor<2x12xi32>
    %2 = sdy.sharding_constraint %1 <@mesh, [{"a"}, {}]> : tensor<2x12xi32>
    return %2 : tensor<2x12xi32>
  }
}
