module attributes {mhlo.num_partitions = 8 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x1x4xf32>, %arg1: tensor<3x1x1xf32>, %arg2: tensor<4x1x8xf32>, %arg3: tensor<8x1x1xf32>) -> (tensor<1x1xf32>) {
    %0 = "stablehlo.collective_permute"(%arg0) <{source_target_pairs = dense<[[0, 0], [4, 1], [2, 2], [6, 3], [1, 4], [5, 5], [3, 6], [7, 7]]> : tensor<8x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>}> : (tensor<2x1x4xf32>) -> tensor<2x1x4xf32>
    %1 = "stablehlo.all_gather"(%0) <{all_gather_dim = 0 : i64, replica_groups = dense<[[0, 4], [1, 5], [2, 6], [3, 7]]> : tensor<4x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 2, type = 1>, use_global_device_ids}> : (tensor<2x1x4xf32>) -> tensor<4x1x4xf32>
    %2 = "stablehlo.collective_permute"(%arg1) <{source_target_pairs = dense<[[0, 0], [4, 1], [1, 2], [5, 3], [2, 4], [6, 5], [3, 6], [7, 7]]> : tensor<8x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 3, type = 1>}> : (tensor<3x1x1xf32>) -> tensor<3x1x1xf32>
    %3 = "stablehlo.all_gather"(%2) <{all_gather_dim = 2 : i64, replica_groups = dense<[[0, 4, 2, 6], [1, 5, 3, 7]]> : tensor<2x4xi64>, channel_handle = #stablehlo.channel_handle<handle = 4, type = 1>, use_global_device_ids}> : (tensor<3x1x1xf32>) -> tensor<3x1x4xf32>
    %4 = stablehlo.constant dense<1.0> : tensor<f32>
    %5 = stablehlo.pad %3, %4, low = [0, 0, 0], high = [1, 0, 0], interior = [0, 0, 0] : (tensor<3x1x4xf32>, tensor<f32>) -> tensor<4x1x4xf32>
    %6 = stablehlo.constant dense<[0, 0, 2, 2, 0, 0, 2, 2]> : tensor<8xi32>
    %7 = stablehlo.partition_id : tensor<ui32>
    %8 = stablehlo.dynamic_slice %6, %7, sizes = [1] : (tensor<8xi32>, tensor<ui32>) -> tensor<1xi32>
    %9 = stablehlo.reshape %8 : (tensor<1xi32>) -> tensor<i32>
    %10 = stablehlo.constant dense<0> : tensor<i32>
    %11 = stablehlo.dynamic_slice %5, %9, %10, %10, sizes = [2, 1, 4] : (tensor<4x1x4xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x1x4xf32>
    %12 = stablehlo.pad %11, %4, low = [0, 0, 0], high = [0, 1, 0], interior = [0, 0, 0] : (tensor<2x1x4xf32>, tensor<f32>) -> tensor<2x2x4xf32>
    %13 = stablehlo.constant dense<[0, 0, 0, 0, 1, 1, 1, 1]> : tensor<8xi32>
    %14 = stablehlo.dynamic_slice %13, %7, sizes = [1] : (tensor<8xi32>, tensor<ui32>) -> tensor<1xi32>
    %15 = stablehlo.reshape %14 : (tensor<1xi32>) -> tensor<i32>
    %16 = stablehlo.dynamic_slice %12, %10, %15, %10, sizes = [2, 1, 4] : (tensor<2x2x4xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x1x4xf32>
    %17 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %18 = stablehlo.pad %1, %4, low = [0, 0, 0], high = [0, 1, 0], interior = [0, 0, 0] : (tensor<4x1x4xf32>, tensor<f32>) -> tensor<4x2x4xf32>
    %19 = stablehlo.dynamic_slice %18, %10, %15, %10, sizes = [4, 1, 4] : (tensor<4x2x4xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<4x1x4xf32>
    %20 = "stablehlo.collective_permute"(%16) <{source_target_pairs = dense<[[0, 0], [2, 1], [1, 2], [3, 3], [4, 4], [6, 5], [5, 6], [7, 7]]> : tensor<8x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 5, type = 1>}> : (tensor<2x1x4xf32>) -> tensor<2x1x4xf32>
    %21 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %22 = stablehlo.pad %19, %4, low = [0, 0, 0], high = [2, 0, 0], interior = [0, 0, 0] : (tensor<4x1x4xf32>, tensor<f32>) -> tensor<6x1x4xf32>
    %23 = stablehlo.constant dense<[0, 2, 0, 2, 0, 2, 0, 2]> : tensor<8xi32>
    %24 = stablehlo.dynamic_slice %23, %7, sizes = [1] : (tensor<8xi32>, tensor<ui32>) -> tensor<1xi32>
    %25 = stablehlo.reshape %24 : (tensor<1xi32>) -> tensor<i32>
    %26 = stablehlo.dynamic_slice %22, %25, %10, %10, sizes = [4, 1, 4] : (tensor<6x1x4xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<4x1x4xf32>
    %27 = stablehlo.iota dim = 0 : tensor<4xi32>
    %28 = stablehlo.constant dense<[4, 2, 4, 2, 4, 2, 4, 2]> : tensor<8xi32>
    %29 = stablehlo.dynamic_slice %28, %7, sizes = [1] : (tensor<8xi32>, tensor<ui32>) -> tensor<1xi32>
    %30 = stablehlo.reshape %29 : (tensor<1xi32>) -> tensor<i32>
    %31 = stablehlo.broadcast_in_dim %30, dims = [] : (tensor<i32>) -> tensor<4xi32>
    %32 = stablehlo.compare LT, %27, %31 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
    %33 = stablehlo.broadcast_in_dim %32, dims = [0] : (tensor<4xi1>) -> tensor<4x1x4xi1>
    %34 = stablehlo.broadcast_in_dim %4, dims = [] : (tensor<f32>) -> tensor<4x1x4xf32>
    %35 = stablehlo.select %33, %26, %34 : (tensor<4x1x4xi1>, tensor<4x1x4xf32>, tensor<4x1x4xf32>) -> tensor<4x1x4xf32>
    %36 = stablehlo.iota dim = 0 : tensor<2xi32>
    %37 = stablehlo.constant dense<[2, 1, 2, 1, 2, 1, 2, 1]> : tensor<8xi32>
    %38 = stablehlo.dynamic_slice %37, %7, sizes = [1] : (tensor<8xi32>, tensor<ui32>) -> tensor<1xi32>
    %39 = stablehlo.reshape %38 : (tensor<1xi32>) -> tensor<i32>
    %40 = stablehlo.broadcast_in_dim %39, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %41 = stablehlo.compare LT, %36, %40 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
    %42 = stablehlo.broadcast_in_dim %41, dims = [0] : (tensor<2xi1>) -> tensor<2x1x4xi1>
    %43 = stablehlo.broadcast_in_dim %21, dims = [] : (tensor<f32>) -> tensor<2x1x4xf32>
    %44 = stablehlo.select %42, %20, %43 : (tensor<2x1x4xi1>, tensor<2x1x4xf32>, tensor<2x1x4xf32>) -> tensor<2x1x4xf32>
    %45 = "stablehlo.select_and_scatter"(%35, %44, %17) <{window_dimensions = array<i64: 1, 1, 1>, window_strides = array<i64: 3, 1, 1>}> ({
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      %46 = stablehlo.compare GE, %arg4, %arg5 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %46 : tensor<i1>
    }, {
    ^bb0(%arg6: tensor<f32>, %arg7: tensor<f32>):
      %47 = stablehlo.maximum %arg6, %arg7 : tensor<f32>
      stablehlo.return %47 : tensor<f32>
    }) : (tensor<4x1x4xf32>, tensor<2x1x4xf32>, tensor<f32>) -> tensor<4x1x4xf32>
    %48 = stablehlo.pad %45, %17, low = [2, 0, 0], high = [0, 0, 0], interior = [0, 0, 0] : (tensor<4x1x4xf32>, tensor<f32>) -> tensor<6x1x4xf32>
    %49 = stablehlo.constant dense<[2, 0, 2, 0, 2, 0, 2, 0]> : tensor<8xi32>
    %50 = stablehlo.dynamic_slice %49, %7, sizes = [1] : (tensor<8xi32>, tensor<ui32>) -> tensor<1xi32>
    %51 = stablehlo.reshape %50 : (tensor<1xi32>) -> tensor<i32>
    %52 = stablehlo.dynamic_slice %48, %51, %10, %10, sizes = [4, 1, 4] : (tensor<6x1x4xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<4x1x4xf32>
    %53 = stablehlo.pad %arg2, %4, low = [0, 0, 0], high = [0, 1, 0], interior = [0, 0, 0] : (tensor<4x1x8xf32>, tensor<f32>) -> tensor<4x2x8xf32>
    %54 = stablehlo.dynamic_slice %53, %10, %15, %10, sizes = [4, 1, 8] : (tensor<4x2x8xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<4x1x8xf32>
    %55 = stablehlo.constant dense<[0, 0, 4, 4, 0, 0, 4, 4]> : tensor<8xi32>
    %56 = stablehlo.dynamic_slice %55, %7, sizes = [1] : (tensor<8xi32>, tensor<ui32>) -> tensor<1xi32>
    %57 = stablehlo.reshape %56 : (tensor<1xi32>) -> tensor<i32>
    %58 = stablehlo.dynamic_slice %54, %10, %10, %57, sizes = [4, 1, 4] : (tensor<4x1x8xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<4x1x4xf32>
    %59 = stablehlo.minimum %52, %58 : tensor<4x1x4xf32>
    %60 = stablehlo.reshape %59 : (tensor<4x1x4xf32>) -> tensor<1x4x1x4xf32>
    %61 = "stablehlo.all_gather"(%60) <{all_gather_dim = 0 : i64, replica_groups = dense<[[0, 4, 1, 5], [2, 6, 3, 7]]> : tensor<2x4xi64>, channel_handle = #stablehlo.channel_handle<handle = 6, type = 1>, use_global_device_ids}> : (tensor<1x4x1x4xf32>) -> tensor<4x4x1x4xf32>
    %62 = stablehlo.reshape %61 : (tensor<4x4x1x4xf32>) -> tensor<2x2x4x1x4xf32>
    %63 = stablehlo.transpose %62, dims = [0, 2, 1, 3, 4] : (tensor<2x2x4x1x4xf32>) -> tensor<2x4x2x1x4xf32>
    %64 = stablehlo.reshape %63 : (tensor<2x4x2x1x4xf32>) -> tensor<8x2x4xf32>
    %65 = stablehlo.slice %64 [0:8, 0:1, 0:4] : (tensor<8x2x4xf32>) -> tensor<8x1x4xf32>
    %66 = stablehlo.constant dense<[0, 0, 0, 0, 4, 4, 4, 4]> : tensor<8xi32>
    %67 = stablehlo.dynamic_slice %66, %7, sizes = [1] : (tensor<8xi32>, tensor<ui32>) -> tensor<1xi32>
    %68 = stablehlo.reshape %67 : (tensor<1xi32>) -> tensor<i32>
    %69 = stablehlo.dynamic_slice %65, %68, %10, %10, sizes = [4, 1, 4] : (tensor<8x1x4xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<4x1x4xf32>
    %70 = "stablehlo.all_to_all"(%arg3) <{split_dimension = 0 : i64, concat_dimension = 2 : i64, split_count = 2 : i64, replica_groups = dense<[[0, 2], [1, 3], [4, 6], [5, 7]]> : tensor<4x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 7, type = 1>}> : (tensor<8x1x1xf32>) -> tensor<4x1x2xf32>
    %71 = "stablehlo.collective_permute"(%70) <{source_target_pairs = dense<[[0, 0], [2, 1], [4, 2], [6, 3], [1, 4], [3, 5], [5, 6], [7, 7]]> : tensor<8x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 8, type = 1>}> : (tensor<4x1x2xf32>) -> tensor<4x1x2xf32>
    %72 = stablehlo.pad %71, %4, low = [0, 0, 0], high = [0, 1, 0], interior = [0, 0, 0] : (tensor<4x1x2xf32>, tensor<f32>) -> tensor<4x2x2xf32>
    %73 = "stablehlo.all_to_all"(%72) <{split_dimension = 1 : i64, concat_dimension = 2 : i64, split_count = 2 : i64, replica_groups = dense<[[0, 4], [1, 5], [2, 6], [3, 7]]> : tensor<4x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 9, type = 1>}> : (tensor<4x2x2xf32>) -> tensor<4x1x4xf32>
    %74 = "stablehlo.all_to_all"(%73) <{split_dimension = 0 : i64, concat_dimension = 1 : i64, split_count = 2 : i64, replica_groups = dense<[[0, 4], [1, 5], [2, 6], [3, 7]]> : tensor<4x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 10, type = 1>}> : (tensor<4x1x4xf32>) -> tensor<2x2x4xf32>
    %75 = stablehlo.slice %74 [0:2, 0:1, 0:4] : (tensor<2x2x4xf32>) -> tensor<2x1x4xf32>
    %76 = "stablehlo.collective_permute"(%75) <{source_target_pairs = dense<[[0, 0], [4, 1], [1, 2], [5, 3], [2, 4], [6, 5], [3, 6], [7, 7]]> : tensor<8x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 11, type = 1>}> : (tensor<2x1x4xf32>) -> tensor<2x1x4xf32>
    %77 = stablehlo.dynamic_slice %69, %25, %10, %10, sizes = [2, 1, 4] : (tensor<4x1x4xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x1x4xf32>
    %78 = "stablehlo.collective_permute"(%77) <{source_target_pairs = dense<[[0, 0], [1, 1], [4, 2], [5, 3], [2, 4], [3, 5], [6, 6], [7, 7]]> : tensor<8x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 12, type = 1>}> : (tensor<2x1x4xf32>) -> tensor<2x1x4xf32>
    %79 = stablehlo.multiply %76, %78 : tensor<2x1x4xf32>
    %80 = stablehlo.reduce(%79 init: %17) applies stablehlo.maximum across dimensions = [0] : (tensor<2x1x4xf32>, tensor<f32>) -> tensor<1x4xf32>
    %81 = "stablehlo.all_reduce"(%80) <{replica_groups = dense<[[4, 1, 2, 3], [0, 5, 6, 7]]> : tensor<2x4xi64>, channel_handle = #stablehlo.channel_handle<handle = 13, type = 1>, use_global_device_ids}> ({
    ^bb0(%arg8: tensor<f32>, %arg9: tensor<f32>):
      %82 = stablehlo.maximum %arg8, %arg9 : tensor<f32>
      stablehlo.return %82 : tensor<f32>
    }) : (tensor<1x4xf32>) -> tensor<1x4xf32>
    %83 = stablehlo.dynamic_slice %81, %10, %25, sizes = [1, 2] : (tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
    %84 = "stablehlo.after_all"() : () -> !stablehlo.token
    %85:2 = "stablehlo.optimization_barrier"(%83, %84) : (tensor<1x2xf32>, !stablehlo.token) -> (tensor<1x2xf32>, !stablehlo.token)
    %86 = stablehlo.constant dense<[0, 0, 1, 1, 0, 0, 1, 1]> : tensor<8xi32>
    %87 = stablehlo.dynamic_slice %86, %7, sizes = [1] : (tensor<8xi32>, tensor<ui32>) -> tensor<1xi32>
    %88 = stablehlo.reshape %87 : (tensor<1xi32>) -> tensor<i32>
    %89 = stablehlo.dynamic_slice %85#0, %10, %88, sizes = [1, 1] : (tensor<1x2xf32>, tensor<i32>, tensor<i32>) -> tensor<1x1xf32>
    %90 = "stablehlo.collective_permute"(%89) <{source_target_pairs = dense<[[0, 0], [1, 1], [4, 2], [5, 3], [2, 4], [3, 5], [6, 6], [7, 7]]> : tensor<8x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 14, type = 1>}> : (tensor<1x1xf32>) -> tensor<1x1xf32>
    return %90 : tensor<1x1xf32>
  }
}
