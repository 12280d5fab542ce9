module attributes {shardcheck.xla_enable_hlo_sharding_v3 = "false"} {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<i32> {sdy.sharding = #sdy.sharding<@mesh, [], unreduced={"b"}>}) -> (tensor<i32>) {
    %0 = sdy.reshard %arg0 <@mesh, []> : tensor<i32>
    return %0 : tensor<i32>
  }
}
