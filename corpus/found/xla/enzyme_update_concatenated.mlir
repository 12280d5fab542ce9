module attributes {shardcheck.xla_enable_enzyme_comms_opt = "true"} {
  sdy.mesh @mesh = <["a"=4]>
  func.func public @main(%arg0: tensor<1xi32>, %arg1: tensor<1xi32>, %arg2: tensor<13xi32>) -> (tensor<13xi32>) {
    %0 = sdy.sharding_constraint %arg2 <@mesh, [{"a":(1)2}]> : tensor<13xi32>
    %1 = stablehlo.slice %0 [0:1] : (tensor<13xi32>) -> tensor<1xi32>
    %2 = stablehlo.concatenate %arg0, %1, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %3 = stablehlo.concatenate %2, %arg1, dim = 0 : (tensor<2xi32>, tensor<1xi32>) -> tensor<3xi32>
    %4 = stablehlo.constant dense<6> : tensor<i32>
    %5 = stablehlo.dynamic_update_slice %0, %3, %4 : (tensor<13xi32>, tensor<3xi32>, tensor<i32>) -> tensor<13xi32>
    return %5 : tensor<13xi32>
  }
}
