module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}, %arg1: tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) -> (tensor<i32> {sdy.sharding = #sdy.sharding<@mesh, [], unreduced={"a"}>}) {
    %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [0] x [0] {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [], unreduced={"a"}>]>} : (tensor<2xi32>, tensor<2xi32>) -> tensor<i32>
    return %0 : tensor<i32>
  }
}
