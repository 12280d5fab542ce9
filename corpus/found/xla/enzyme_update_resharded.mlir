module attributes {shardcheck.xla_enable_enzyme_comms_opt = "true"} {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<6xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}, %arg1: tensor<1xi32>) -> (tensor<6xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}]>}) {
    %0 = stablehlo.constant dense<4> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg0, %arg1, %0 : (tensor<6xi32>, tensor<1xi32>, tensor<i32>) -> tensor<6xi32>
    return %1 : tensor<6xi32>
  }
}
