module attributes {shardcheck.xla_enable_enzyme_comms_opt = "true"} {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<2x6xf32>, %arg1: tensor<i32>) -> (tensor<2x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {"b"}]>}) {
    %0 = stablehlo.slice %arg0 [0:2, 0:1] : (tensor<2x6xf32>) -> tensor<2x1xf32>
    %1 = stablehlo.constant dense<4> : tensor<i32>
    %2 = stablehlo.dynamic_update_slice %arg0, %0, %arg1, %1 : (tensor<2x6xf32>, tensor<2x1xf32>, tensor<i32>, tensor<i32>) -> tensor<2x6xf32>
    return %2 : tensor<2x6xf32>
  }
}
