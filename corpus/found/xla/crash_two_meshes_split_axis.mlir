module {
  sdy.mesh @mesh = <["a"=3, "b"=2]>
  sdy.mesh @other = <["p"=6]>
  func.func public @main(%arg0: tensor<1x5xbf16>) -> (tensor<1x5xbf16>) {
    %0 = sdy.sharding_constraint %arg0 <@other, [{"p":(1)2}, {"p":(2)3}]> : tensor<1x5xbf16>
    return %0 : tensor<1x5xbf16>
  }
}
