module attributes {shardcheck.xla_enable_enzyme_comms_opt = "true"} {
  sdy.mesh @mesh = <["a"=2, "b"=2], device_ids=[0, 3, 2, 1]>
  func.func public @main(%arg0: tensor<2x4xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}, {"a"}]>}, %arg1: tensor<2x2xi32>) -> (tensor<2x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}, {}]>}) {
    %0 = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.slice %arg0 [0:1, 0:2] : (tensor<2x4xi32>) -> tensor<1x2xi32>
    %2 = stablehlo.dynamic_update_slice %arg1, %1, %0, %0 : (tensor<2x2xi32>, tensor<1x2xi32>, tensor<i32>, tensor<i32>) -> tensor<2x2xi32>
    return %2 : tensor<2x2xi32>
  }
}
