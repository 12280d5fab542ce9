module @jit_f attributes {mhlo.num_partitions = 6 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["a"=2, "b"=3]> {stablehlo.mesh = {axes = [{name = "a", size = 2 : i64}, {name = "b", size = 3 : i64}]}}
  func.func public @main(%arg0: tensor<6x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}]>}) -> (tensor<6x2xi32> {jax.result_info = "result", sdy.sharding = #sdy.sharding<@mesh, [{"a", "b"}, {}]>}) {
    return %arg0 : tensor<6x2xi32>
  }
}
