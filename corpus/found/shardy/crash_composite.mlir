module {
  sdy.mesh @mesh = <["a"=2]>
  func.func private @f0(%arg0: tensor<1x4x1x6x2xi32>) -> (tensor<1x4x1x6x2xi32>) {
    %0 = stablehlo.iota dim = 3 : tensor<1x4x1x6x2xi32>
    return %0 : tensor<1x4x1x6x2xi32>
  }
  func.func public @main(%arg0: tensor<1x4x1x6x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}, {}, {}, {}]>}) -> (tensor<1x4x1x6x2xi32>) {
    %0 = "stablehlo.composite"(%arg0) <{name = "drawn.f0", decomposition = @f0}> : (tensor<1x4x1x6x2xi32>) -> tensor<1x4x1x6x2xi32>
    return %0 : tensor<1x4x1x6x2xi32>
  }
}
