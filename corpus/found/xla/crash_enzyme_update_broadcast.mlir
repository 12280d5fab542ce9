module attributes {shardcheck.xla_enable_enzyme_comms_opt = "true"} {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<f32>, %arg1: tensor<3xf32>) -> (tensor<3xf32>) {
    %0 = stablehlo.broadcast_in_dim %arg0, dims = [] : (tensor<f32>) -> tensor<2xf32>
    %1 = stablehlo.constant dense<1> : tensor<i32>
    %2 = stablehlo.dynamic_update_slice %arg1, %0, %1 {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b"}]>]>} : (tensor<3xf32>, tensor<2xf32>, tensor<i32>) -> tensor<3xf32>
    return %2 : tensor<3xf32>
  }
}
