module attributes {mhlo.num_partitions = 6 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["a"=3, "b"=2]>
  func.func private @f0(%arg0: tensor<f32>, %arg1: tensor<f32>, %arg2: tensor<i32>, %arg3: tensor<i32>) -> (tensor<i1>) {
    %0 = stablehlo.compare GT, %arg0, %arg1, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
    return %0 : tensor<i1>
  }
  func.func private @f1(%arg0: tensor<f32>, %arg1: tensor<f32>, %arg2: tensor<i32>, %arg3: tensor<i32>) -> (tensor<i1>) {
    %0 = stablehlo.compare GT, %arg0, %arg1, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
    return %0 : tensor<i1>
  }
  func.func public @main(%arg0: tensor<4x3xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}, {"a"}]>}, %arg1: tensor<4x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}, {}]>}) -> (tensor<4x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}, tensor<4x13xbf16> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}, {}]>}) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{}, {"b", "a"}]> : tensor<4x3xf32>
    %1:2 = "stablehlo.custom_call"(%0) <{call_target_name = "TopK", called_computations = [@f0]}> : (tensor<4x3xf32>) -> (tensor<4x1xf32>, tensor<4x1xi32>)
    %2 = stablehlo.convert %1#1 : (tensor<4x1xi32>) -> tensor<4x1xf32>
    %3 = stablehlo.add %1#0, %2 : tensor<4x1xf32>
    %4 = sdy.sharding_constraint %3 <@mesh, [{"a", "b"}, {}]> : tensor<4x1xf32>
    %5 = sdy.sharding_constraint %arg1 <@mesh, [{"a"}, {}]> : tensor<4x1xf32>
    %6 = stablehlo.constant dense<0.0> : tensor<4x3xf32>
    %7 = stablehlo.concatenate %4, %5, %6, dim = 1 : (tensor<4x1xf32>, tensor<4x1xf32>, tensor<4x3xf32>) -> tensor<4x5xf32>
    %8 = sdy.sharding_constraint %7 <@mesh, [{}, {"a", "b"}]> : tensor<4x5xf32>
    %9 = sdy.sharding_constraint %8 <@mesh, [{}, {"b", "a"}]> : tensor<4x5xf32>
    %10:2 = "stablehlo.custom_call"(%9) <{call_target_name = "TopK", called_computations = [@f1]}> : (tensor<4x5xf32>) -> (tensor<4x1xf32>, tensor<4x1xi32>)
    %11 = stablehlo.convert %10#1 : (tensor<4x1xi32>) -> tensor<4x1xf32>
    %12 = stablehlo.add %10#0, %11 {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b"}, {}]>]>} : tensor<4x1xf32>
    %13 = stablehlo.convert %12 : (tensor<4x1xf32>) -> tensor<4x1xbf16>
    %14 = sdy.sharding_constraint %13 <@mesh, [{}, {}]> : tensor<4x1xbf16>
    %15 = stablehlo.constant dense<[[2.0, -3.0, -4.0, -1.0, 4.0, 2.0, 4.0, -3.0, 5.0, 6.0, -2.0, 5.0], [5.0, -4.0, 2.0, 1.0, 2.0, -4.0, 5.0, 5.0, -2.0, 6.0, 5.0, -3.0], [4.0, 2.0, 4.0, -1.0, -4.0, -3.0, 2.0, -2.0, -2.0, 2.0, -3.0, -4.0], [-1.0, 4.0, 2.0, 4.0, -3.0, 5.0, 6.0, -2.0, 5.0, 5.0, -4.0, 2.0]]> : tensor<4x12xbf16>
    %16 = stablehlo.concatenate %14, %15, dim = 1 : (tensor<4x1xbf16>, tensor<4x12xbf16>) -> tensor<4x13xbf16>
    %17 = sdy.sharding_constraint %16 <@mesh, [{"a"}, {"b"}]> : tensor<4x13xbf16>
    return %4, %17 : tensor<4x1xf32>, tensor<4x13xbf16>
  }
}
