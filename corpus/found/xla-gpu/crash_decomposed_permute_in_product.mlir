module attributes {shardcheck.xla_gpu_collective_permute_decomposer_threshold = "0", shardcheck.xla_gpu_enable_pipelined_p2p = "true"} {
  sdy.mesh @mesh = <["a"=2, "b"=2, "c"=3]>
  func.func public @main(%arg0: tensor<6x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"c", "a"}, {"b"}]>}, %arg1: tensor<2x2xi32>, %arg2: tensor<6x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"c", "b"}, {"a"}]>}) -> (tensor<2x2xi32>) {
    %0 = stablehlo.constant dense<0> : tensor<i32>
    %1:2 = "stablehlo.while"(%0, %arg1) ({
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<2x2xi32>):
      %2 = stablehlo.constant dense<5> : tensor<i32>
      %3 = stablehlo.compare LT, %arg3, %2 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %3 : tensor<i1>
    }, {
    ^bb0(%arg5: tensor<i32>, %arg6: tensor<2x2xi32>):
      %4 = stablehlo.dot_general %arg0, %arg2, contracting_dims = [0] x [0] : (tensor<6x2xi32>, tensor<6x2xi32>) -> tensor<2x2xi32>
      %5 = stablehlo.constant dense<1> : tensor<i32>
      %6 = stablehlo.add %arg5, %5 : tensor<i32>
      stablehlo.return %6, %4 : tensor<i32>, tensor<2x2xi32>
    }) {sdy.sharding = #sdy.sharding_per_value<[<@mesh, []>, <@mesh, [{}, {}]>]>} : (tensor<i32>, tensor<2x2xi32>) -> (tensor<i32>, tensor<2x2xi32>)
    return %1#1 : tensor<2x2xi32>
  }
}
