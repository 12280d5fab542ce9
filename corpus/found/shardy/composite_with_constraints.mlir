module {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func private @f1(%arg0: tensor<3x2xf32>) -> (tensor<3x2xf32>) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{}, {"b"}]> : tensor<3x2xf32>
    %1 = sdy.sharding_constraint %0 <@mesh, [{}, {"a"}]> : tensor<3x2xf32>
    return %1 : tensor<3x2xf32>
  }
  func.func public @main(%arg0: tensor<3x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"b"}]>}) -> (tensor<3x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"b"}]>}) {
    %0 = "stablehlo.composite"(%arg0) <{name = "drawn.f1", decomposition = @f1}> : (tensor<3x2xf32>) -> tensor<3x2xf32>
    return %0 : tensor<3x2xf32>
  }
}
