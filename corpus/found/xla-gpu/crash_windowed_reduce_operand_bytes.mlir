module attributes {shardcheck.xla_gpu_operand_bytes_threshold_for_windowed_einsum = "0"} {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2x2x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}, {}]>}, %arg1: tensor<2x2x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"a"}]>}) -> (tensor<2x2xf32>) {
    %0 = stablehlo.dot_general %arg1, %arg0, batching_dims = [0] x [0], contracting_dims = [1] x [2] : (tensor<2x2x2xf32>, tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
    %1 = stablehlo.iota dim = 1 : tensor<2x2x2xf32>
    %2 = stablehlo.add %0, %1 : tensor<2x2x2xf32>
    %3 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %4 = stablehlo.reduce(%2 init: %3) applies stablehlo.maximum across dimensions = [0] : (tensor<2x2x2xf32>, tensor<f32>) -> tensor<2x2xf32>
    return %4 : tensor<2x2xf32>
  }
}
