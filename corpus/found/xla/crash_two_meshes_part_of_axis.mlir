module {
  sdy.mesh @mesh = <["a"=3, "b"=4]>
  sdy.mesh @other = <["p"=12]>
  func.func public @main(%arg0: tensor<2xi32>) -> (tensor<2xi32>) {
    %0 = sdy.sharding_constraint %arg0 <@other, [{"p":(1)2}]> : tensor<2xi32>
    return %0 : tensor<2xi32>
  }
}
