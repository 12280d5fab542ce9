module {
  sdy.mesh @mesh = <["a"=2, "b"=2, "c"=2]>
  func.func public @main(%arg0: tensor<6x12xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"c"}, {"a", "b"}]>}) -> (tensor<3x2x2x3x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {}, {}, {"c"}]>}) {
    %0 = stablehlo.reshape %arg0 : (tensor<6x12xi32>) -> tensor<3x2x2x3x2xi32>
    return %0 : tensor<3x2x2x3x2xi32>
  }
}
