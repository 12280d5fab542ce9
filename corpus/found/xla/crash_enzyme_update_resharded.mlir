module attributes {shardcheck.xla_enable_enzyme_comms_opt = "true"} {
  sdy.mesh @mesh = <["a"=3]>
  func.func public @main(%arg0: tensor<3xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}, %arg1: tensor<1xi32>) -> (tensor<3xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) {
    %0 = stablehlo.constant dense<2> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg0, %arg1, %0 : (tensor<3xi32>, tensor<1xi32>, tensor<i32>) -> tensor<3xi32>
    return %1 : tensor<3xi32>
  }
}
