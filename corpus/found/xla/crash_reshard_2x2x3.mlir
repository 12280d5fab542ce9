module {
  sdy.mesh @mesh = <["a"=2, "b"=2, "c"=3]>
  func.func public @main(%arg0: tensor<6xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"c", "a"}]>}) -> (tensor<6xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}]>}) {
    return %arg0 : tensor<6xi32>
  }
}
