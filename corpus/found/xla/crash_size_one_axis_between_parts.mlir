module {
  sdy.mesh @mesh = <["a"=6, "b"=1]>
  func.func public @main(%arg0: tensor<1xi32>) -> (tensor<1xi32>) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{"a":(1)2, "b", "a":(2)3}]> : tensor<1xi32>
    return %0 : tensor<1xi32>
  }
}
