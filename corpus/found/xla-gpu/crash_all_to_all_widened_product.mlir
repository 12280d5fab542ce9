module attributes {shardcheck.xla_gpu_experimental_enable_alltoall_windowed_einsum = "true"} {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<4xbf16>, %arg1: tensor<2x4xbf16> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}) -> (tensor<2xf32>) {
    %0 = sdy.reshard %arg1 <@mesh, [{}, {"a"}]> : tensor<2x4xbf16>
    %1 = stablehlo.dot_general %0, %arg0, contracting_dims = [1] x [0] : (tensor<2x4xbf16>, tensor<4xbf16>) -> tensor<2xf32>
    return %1 : tensor<2xf32>
  }
}
