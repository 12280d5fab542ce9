module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}]>}) -> (tensor<i32>) {
    %0 = "stablehlo.get_dimension_size"(%arg0) <{dimension = 0 : i64}> : (tensor<2xi32>) -> tensor<i32>
    return %0 : tensor<i32>
  }
}
