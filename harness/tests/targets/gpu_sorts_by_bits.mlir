module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2x2xi32>, %arg1: tensor<1x4xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}]>}) -> (tensor<1x1x1xf32>) {
    %0 = "stablehlo.gather"(%arg1, %arg0) <{dimension_numbers = #stablehlo.gather<offset_dims = [1, 2], start_index_map = [1, 0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>}> : (tensor<1x4xi32>, tensor<2x2xi32>) -> tensor<2x1x1xi32>
    %1 = stablehlo.convert %0 : (tensor<2x1x1xi32>) -> tensor<2x1x1xf32>
    %2 = "stablehlo.sort"(%1) <{dimension = 0 : i64, is_stable = true}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %3 = stablehlo.bitcast_convert %arg2 : (tensor<f32>) -> tensor<i32>
      %4 = stablehlo.bitcast_convert %arg2 : (tensor<f32>) -> tensor<ui32>
      %5 = stablehlo.constant dense<0> : tensor<i32>
      %6 = stablehlo.constant dense<2147483647> : tensor<ui32>
      %7 = stablehlo.compare LT, %3, %5 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %8 = stablehlo.subtract %6, %4 : tensor<ui32>
      %9 = stablehlo.bitcast_convert %8 : (tensor<ui32>) -> tensor<i32>
      %10 = stablehlo.select %7, %9, %3 : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
      %11 = stablehlo.bitcast_convert %arg3 : (tensor<f32>) -> tensor<i32>
      %12 = stablehlo.bitcast_convert %arg3 : (tensor<f32>) -> tensor<ui32>
      %13 = stablehlo.compare LT, %11, %5 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %14 = stablehlo.subtract %6, %12 : tensor<ui32>
      %15 = stablehlo.bitcast_convert %14 : (tensor<ui32>) -> tensor<i32>
      %16 = stablehlo.select %13, %15, %11 : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
      %17 = stablehlo.compare GT, %10, %16 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %17 : tensor<i1>
    }) : (tensor<2x1x1xf32>) -> tensor<2x1x1xf32>
    %18 = stablehlo.slice %2 [0:1, 0:1, 0:1] : (tensor<2x1x1xf32>) -> tensor<1x1x1xf32>
    return %18 : tensor<1x1x1xf32>
  }
}
