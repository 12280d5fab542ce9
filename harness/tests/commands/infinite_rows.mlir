module attributes {mhlo.num_partitions = 8 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["a"=2, "b"=2, "c"=2]>
  func.func public @main(%arg0: tensor<8x1x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a", "c"}, {}, {"b"}]>}, %arg1: tensor<3x1x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"a", "c", "b"}]>}, %arg2: tensor<8x1x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"c"}, {}, {}]>}, %arg3: tensor<8x1x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"a", "c", "b"}]>}) -> (tensor<1x8xf32>) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{"c"}, {}, {"b"}]> : tensor<8x1x8xf32>
    %1 = sdy.sharding_constraint %arg1 <@mesh, [{"b"}, {"a"}, {"c"}]> : tensor<3x1x8xf32>
    %2 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %3 = "stablehlo.select_and_scatter"(%0, %1, %2) <{window_dimensions = array<i64: 1, 1, 1>, window_strides = array<i64: 3, 1, 1>}> ({
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      %4 = stablehlo.compare GE, %arg4, %arg5 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %4 : tensor<i1>
    }, {
    ^bb0(%arg6: tensor<f32>, %arg7: tensor<f32>):
      %5 = stablehlo.maximum %arg6, %arg7 : tensor<f32>
      stablehlo.return %5 : tensor<f32>
    }) : (tensor<8x1x8xf32>, tensor<3x1x8xf32>, tensor<f32>) -> tensor<8x1x8xf32>
    sdy.sharding_group %3 group_id=1 : tensor<8x1x8xf32>
    sdy.sharding_group %arg2 group_id=1 : tensor<8x1x8xf32>
    %6 = stablehlo.minimum %3, %arg2 : tensor<8x1x8xf32>
    %7 = sdy.sharding_constraint %6 <@mesh, [{"a"}, {}, {"b"}]> : tensor<8x1x8xf32>
    %8 = sdy.sharding_constraint %arg3 <@mesh, [{"c"}, {"a"}, {"b"}]> : tensor<8x1x8xf32>
    %9 = stablehlo.multiply %8, %7 : tensor<8x1x8xf32>
    %10 = sdy.sharding_constraint %9 <@mesh, [{"b", "c"}, {}, {"a"}]> : tensor<8x1x8xf32>
    %11 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %12 = stablehlo.reduce(%10 init: %11) applies stablehlo.maximum across dimensions = [0] : (tensor<8x1x8xf32>, tensor<f32>) -> tensor<1x8xf32>
    %13 = sdy.sharding_constraint %12 <@mesh, [{}, {"a", "c"}]> : tensor<1x8xf32>
    %14 = "stablehlo.after_all"() : () -> !stablehlo.token
    %15:2 = "stablehlo.optimization_barrier"(%13, %14) : (tensor<1x8xf32>, !stablehlo.token) -> (tensor<1x8xf32>, !stablehlo.token)
    %16 = "stablehlo.after_all"(%15#1) : (!stablehlo.token) -> !stablehlo.token
    %17 = sdy.sharding_constraint %15#0 <@mesh, [{}, {"b", "c", "a"}]> : tensor<1x8xf32>
    return %17 : tensor<1x8xf32>
  }
}

