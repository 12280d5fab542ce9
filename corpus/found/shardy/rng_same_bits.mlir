module {
  sdy.mesh @mesh = <["c"=2]>
  func.func public @main(%arg0: tensor<2xui64>) -> (tensor<2x4xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"c"}, {}]>}) {
    %0:2 = "stablehlo.rng_bit_generator"(%arg0) <{rng_algorithm = #stablehlo<rng_algorithm PHILOX>}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{?}]>, <@mesh, [{?}, {}]>]>} : (tensor<2xui64>) -> (tensor<2xui64>, tensor<2x4xi32>)
    return %0#1 : tensor<2x4xi32>
  }
}
