module @case attributes {mhlo.num_partitions = 8 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["x"=4, "y"=2]>
  func.func public @main(%arg0: tensor<8x6xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}) -> (tensor<24xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}) {
    %0 = stablehlo.slice %arg0 [0:4, 0:6] : (tensor<8x6xi32>) -> tensor<4x6xi32>
    %1 = sdy.sharding_constraint %0 <@mesh, [{"y", "x"}, {}]> : tensor<4x6xi32>
    %2 = stablehlo.reshape %1 : (tensor<4x6xi32>) -> tensor<24xi32>
    %3 = stablehlo.negate %2 : tensor<24xi32>
    return %3 : tensor<24xi32>
  }
}
