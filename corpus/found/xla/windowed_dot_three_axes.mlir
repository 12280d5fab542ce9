module {
  sdy.mesh @mesh = <["a"=2, "b"=2, "c"=2]>
  func.func public @main(%arg0: tensor<294912x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"c"}, {"b", "a"}]>}, %arg1: tensor<196608x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}, {"a", "c"}]>}) -> (tensor<196608x294912xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a", "b"}, {}]>}) {
    %0 = stablehlo.dot_general %arg1, %arg0, contracting_dims = [1] x [1] : (tensor<196608x4xf32>, tensor<294912x4xf32>) -> tensor<196608x294912xf32>
    return %0 : tensor<196608x294912xf32>
  }
}
