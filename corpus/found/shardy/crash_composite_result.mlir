module {
  sdy.mesh @mesh = <["b"=2]>
  func.func private @f0() -> (tensor<1x4xf32>) {
    %0 = stablehlo.iota dim = 1 : tensor<1x4xf32>
    return %0 : tensor<1x4xf32>
  }
  func.func public @main() -> (tensor<1x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"b"}]>}) {
    %0 = "stablehlo.composite"() <{name = "drawn.f0", decomposition = @f0}> : () -> tensor<1x4xf32>
    return %0 : tensor<1x4xf32>
  }
}
