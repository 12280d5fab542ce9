module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<1xf32>) -> (tensor<1xf32>) {
    %0:2 = "chlo.top_k"(%arg0) <{k = 1 : i64}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}]>, <@mesh, [{"b"}]>]>} : (tensor<1xf32>) -> (tensor<1xf32>, tensor<1xi32>)
    return %0#0 : tensor<1xf32>
  }
}
