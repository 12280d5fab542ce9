module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2x1xf32>) -> (tensor<2x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}) {
    %0:2 = "chlo.top_k"(%arg0) <{k = 1 : i64}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{?}, {?}]>, <@mesh, [{}, {}]>]>} : (tensor<2x1xf32>) -> (tensor<2x1xf32>, tensor<2x1xi32>)
    return %0#0 : tensor<2x1xf32>
  }
}
