module {
  sdy.mesh @mesh = <["a"=2, "b"=2, "c"=6]>
  sdy.mesh @other = <["p"=2, "q"=6, "r"=2]>
  func.func public @main(%arg0: tensor<2xf32> {sdy.sharding = #sdy.sharding<@other, [{"r", ?}]>}) -> (tensor<2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}) {
    return %arg0 : tensor<2xf32>
  }
}
