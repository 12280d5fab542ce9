module attributes {shardcheck.xla_gpu_operand_bytes_threshold_for_windowed_einsum = "0"} {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2x2xi32>, %arg1: tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}, %arg2: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) {
    %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0] : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %1 = stablehlo.dot_general %arg0, %arg2, contracting_dims = [1] x [0] : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %2 = sdy.reshard %1 <@mesh, [{}]> : tensor<2xi32>
    return %2, %0 : tensor<2xi32>, tensor<2xi32>
  }
}
