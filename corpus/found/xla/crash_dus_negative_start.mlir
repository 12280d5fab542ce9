module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<6xf32>, %arg1: tensor<4xf32>) -> (tensor<6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) {
    %0 = stablehlo.constant dense<-2> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg0, %arg1, %0 : (tensor<6xf32>, tensor<4xf32>, tensor<i32>) -> tensor<6xf32>
    return %1 : tensor<6xf32>
  }
}
