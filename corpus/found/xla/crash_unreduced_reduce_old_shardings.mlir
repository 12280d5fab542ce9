module attributes {shardcheck.xla_enable_hlo_sharding_v3 = "false"} {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}]>}) -> (tensor<f32>) {
    %0 = stablehlo.constant dense<0.0> : tensor<f32>
    %1 = stablehlo.reduce(%arg0 init: %0) applies stablehlo.add across dimensions = [0] {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [], unreduced={"b"}>]>} : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
    %2 = sdy.reshard %1 <@mesh, []> : tensor<f32>
    return %2 : tensor<f32>
  }
}
