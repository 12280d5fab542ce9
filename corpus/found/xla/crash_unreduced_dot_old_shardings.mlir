module attributes {shardcheck.xla_enable_hlo_sharding_v3 = "false"} {
  sdy.mesh @mesh = <["c"=2]>
  func.func public @main(%arg0: tensor<2x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"c"}, {}]>}, %arg1: tensor<2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"c"}]>}) -> (tensor<1xf32>) {
    %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [0] x [0] {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}], unreduced={"c"}>]>} : (tensor<2x1xf32>, tensor<2xf32>) -> tensor<1xf32>
    %1 = sdy.reshard %0 <@mesh, [{}]> : tensor<1xf32>
    return %1 : tensor<1xf32>
  }
}
