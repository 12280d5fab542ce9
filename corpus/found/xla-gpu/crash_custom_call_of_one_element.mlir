module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<i32>, %arg1: tensor<1xi32>, %arg2: tensor<1x2xi32>, %arg3: tensor<1xi32>) -> (tensor<i32>, tensor<1x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}) {
    %0 = sdy.sharding_constraint %arg3 <@mesh, [{"a"}]> : tensor<1xi32>
    %1 = "stablehlo.custom_call"(%0, %arg1) <{call_target_name = "kernel_1"}> {sdy.sharding_rule = #sdy.op_sharding_rule<([i], [i])->([i]) {i=1}, custom>} : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
    %2 = stablehlo.dot_general %1, %arg2, batching_dims = [0] x [0], contracting_dims = [] x [] : (tensor<1xi32>, tensor<1x2xi32>) -> tensor<1x2xi32>
    return %arg0, %2 : tensor<i32>, tensor<1x2xi32>
  }
}
