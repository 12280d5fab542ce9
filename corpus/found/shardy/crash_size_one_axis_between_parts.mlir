module {
  sdy.mesh @mesh = <["a"=4, "b"=1]>
  func.func public @main(%arg0: tensor<4xf32>) -> (tensor<4xf32>) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{"a":(1)2, "b", "a":(2)2}]> : tensor<4xf32>
    return %0 : tensor<4xf32>
  }
}
