module attributes {shardcheck.xla_gpu_collective_permute_decomposer_threshold = "0", shardcheck.xla_gpu_enable_pipelined_p2p = "true", shardcheck.xla_gpu_enable_while_loop_unrolling = "WHILE_LOOP_UNROLLING_FULL_UNROLL"} {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>, %arg2: tensor<2xi32>) -> (tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) {
    %0 = stablehlo.constant dense<0> : tensor<i32>
    %1:2 = "stablehlo.while"(%0, %arg0) ({
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<2xi32>):
      %2 = stablehlo.constant dense<4> : tensor<i32>
      %3 = stablehlo.compare LT, %arg3, %2 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %3 : tensor<i1>
    }, {
    ^bb0(%arg5: tensor<i32>, %arg6: tensor<2xi32>):
      %4 = stablehlo.add %arg2, %arg1 : tensor<2xi32>
      %5 = stablehlo.slice %4 [1:2] : (tensor<2xi32>) -> tensor<1xi32>
      %6 = stablehlo.slice %4 [0:1] : (tensor<2xi32>) -> tensor<1xi32>
      %7 = stablehlo.concatenate %5, %6, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
      %8 = stablehlo.constant dense<1> : tensor<i32>
      %9 = stablehlo.add %arg5, %8 : tensor<i32>
      stablehlo.return %9, %7 : tensor<i32>, tensor<2xi32>
    }) : (tensor<i32>, tensor<2xi32>) -> (tensor<i32>, tensor<2xi32>)
    return %1#1 : tensor<2xi32>
  }
}
