module {
  sdy.mesh @mesh = <["a"=1, "b"=2]>
  sdy.mesh @other = <["p"=2, "q"=1]>
  func.func public @main(%arg0: tensor<1xi32>) -> (tensor<1xi32> {sdy.sharding = #sdy.sharding<@other, [{"q"}p1]>}) {
    return %arg0 : tensor<1xi32>
  }
}
