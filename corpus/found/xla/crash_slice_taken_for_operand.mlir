module {
  sdy.mesh @mesh = <["b"=3]>
  func.func public @main(%arg0: tensor<2xf32>) -> (tensor<1xf32>, tensor<2xf32>) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{"b"}]> : tensor<2xf32>
    %1 = stablehlo.constant dense<-2> : tensor<i32>
    %2 = stablehlo.dynamic_slice %0, %1, sizes = [1] : (tensor<2xf32>, tensor<i32>) -> tensor<1xf32>
    %3 = sdy.reshard %2 <@mesh, [{}]> : tensor<1xf32>
    return %3, %0 : tensor<1xf32>, tensor<2xf32>
  }
}
