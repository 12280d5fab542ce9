module attributes {shardcheck.xla_gpu_operand_bytes_threshold_for_windowed_einsum = "0"} {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<4x4xbf16>, %arg1: tensor<4x2xbf16> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}) -> (tensor<4x2xbf16> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}) {
    %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0] : (tensor<4x4xbf16>, tensor<4x2xbf16>) -> tensor<4x2xbf16>
    return %0 : tensor<4x2xbf16>
  }
}
