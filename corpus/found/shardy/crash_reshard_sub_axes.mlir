module {
  sdy.mesh @mesh = <["a"=6]>
  func.func public @main(%arg0: tensor<2xf32>) -> (tensor<2xf32>) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{"a":(1)2}]> : tensor<2xf32>
    %1 = sdy.reshard %0 <@mesh, [{"a":(3)2}]> : tensor<2xf32>
    return %1 : tensor<2xf32>
  }
}
