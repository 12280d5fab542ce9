module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<1xf32>, %arg1: tensor<1xi32>, %arg2: tensor<f32>) -> (tensor<i32> {sdy.sharding = #sdy.sharding<@mesh, []>}, tensor<f32>) {
    %0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %1 = stablehlo.constant dense<2147483647> : tensor<i32>
    %2:2 = "stablehlo.reduce"(%arg0, %arg1, %0, %1) <{dimensions = array<i64: 0>}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<i32>, %arg5: tensor<f32>, %arg6: tensor<i32>):
      %3 = stablehlo.compare GT, %arg3, %arg5 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %4 = stablehlo.compare NE, %arg3, %arg3 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %5 = stablehlo.compare EQ, %arg3, %arg5 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %6 = stablehlo.compare LT, %arg4, %arg6 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %7 = stablehlo.or %3, %4 : tensor<i1>
      %8 = stablehlo.and %5, %6 : tensor<i1>
      %9 = stablehlo.or %7, %8 : tensor<i1>
      %10 = stablehlo.select %7, %arg3, %arg5 : (tensor<i1>, tensor<f32>, tensor<f32>) -> tensor<f32>
      %11 = stablehlo.select %9, %arg4, %arg6 : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
      stablehlo.return %10, %11 : tensor<f32>, tensor<i32>
    }) : (tensor<1xf32>, tensor<1xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
    %12 = sdy.manual_computation(%arg2) in_shardings=[<@mesh, []>] out_shardings=[<@mesh, []>] manual_axes={"a"} (%arg7: tensor<f32>) {
      %13 = stablehlo.constant dense<0xFF800000> : tensor<f32>
      sdy.return %13 : tensor<f32>
    } : (tensor<f32>) -> tensor<f32>
    return %2#1, %12 : tensor<i32>, tensor<f32>
  }
}
