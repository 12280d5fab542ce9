module attributes {shardcheck.xla_enable_enzyme_comms_opt = "true"} {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2xf32>) -> (tensor<2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) {
    %0 = stablehlo.slice %arg0 [0:1] : (tensor<2xf32>) -> tensor<1xf32>
    %1 = sdy.reshard %0 <@mesh, [{}]> : tensor<1xf32>
    %2 = stablehlo.constant dense<-1> : tensor<i32>
    %3 = stablehlo.dynamic_update_slice %arg0, %1, %2 : (tensor<2xf32>, tensor<1xf32>, tensor<i32>) -> tensor<2xf32>
    return %3 : tensor<2xf32>
  }
}
