module @case attributes {mhlo.num_partitions = 8 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["x"=8]>
  func.func public @main(%arg0: tensor<2x8192xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>}) -> (tensor<2x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}, tensor<2x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}) {
    %v, %i = chlo.top_k(%arg0, k = 1) : tensor<2x8192xf32> -> (tensor<2x1xf32>, tensor<2x1xi32>)
    %w, %j = chlo.top_k(%arg0, k = 4) : tensor<2x8192xf32> -> (tensor<2x4xf32>, tensor<2x4xi32>)
    return %v, %w : tensor<2x1xf32>, tensor<2x4xf32>
  }
}
