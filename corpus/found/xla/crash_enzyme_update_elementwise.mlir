module attributes {shardcheck.xla_enable_enzyme_comms_opt = "true"} {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<11xf32>, %arg1: tensor<1xf32>) -> (tensor<11xf32>) {
    %0 = stablehlo.slice %arg0 [0:1] : (tensor<11xf32>) -> tensor<1xf32>
    %1 = sdy.sharding_constraint %arg1 <@mesh, [{"b"}]> : tensor<1xf32>
    %2 = stablehlo.add %0, %1 : tensor<1xf32>
    %3 = stablehlo.constant dense<9> : tensor<i32>
    %4 = stablehlo.dynamic_update_slice %arg0, %2, %3 : (tensor<11xf32>, tensor<1xf32>, tensor<i32>) -> tensor<11xf32>
    return %4 : tensor<11xf32>
  }
}
