module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) -> (tensor<1xi32>) {
    %0:2 = "chlo.top_k"(%arg0) <{k = 1 : i64}> : (tensor<2xi32>) -> (tensor<1xi32>, tensor<1xi32>)
    return %0#0 : tensor<1xi32>
  }
}
