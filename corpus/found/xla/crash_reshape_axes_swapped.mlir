module {
  sdy.mesh @mesh = <["a"=3, "b"=2]>
  func.func public @main(%arg0: tensor<12x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"b", "a"}, {}]>}) -> (tensor<3x8xi32>) {
    %0 = stablehlo.reshape %arg0 {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}, {"a", "b"}]>]>} : (tensor<12x2xi32>) -> tensor<3x8xi32>
    return %0 : tensor<3x8xi32>
  }
}
