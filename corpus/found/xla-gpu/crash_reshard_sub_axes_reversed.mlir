module {
  sdy.mesh @mesh = <["a"=2, "b"=6]>
  func.func public @main(%arg0: tensor<6x6xf32>) -> (tensor<6x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}, {"a"}]>}) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{}, {"b":(2)3, "b":(1)2}]> : tensor<6x6xf32>
    return %0 : tensor<6x6xf32>
  }
}
