module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<3x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}]>}) -> (tensor<3x1xcomplex<f32>>) {
    %0 = "stablehlo.sort"(%arg0) <{dimension = 1 : i64, is_stable = true}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %1 = stablehlo.compare GT, %arg1, %arg2, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %1 : tensor<i1>
    }) : (tensor<3x2xf32>) -> tensor<3x2xf32>
    %2 = stablehlo.slice %0 [0:3, 0:1] : (tensor<3x2xf32>) -> tensor<3x1xf32>
    %3 = sdy.reshard %2 <@mesh, [{}, {}]> : tensor<3x1xf32>
    %4 = "stablehlo.fft"(%3) <{fft_type = #stablehlo<fft_type RFFT>, fft_length = array<i64: 1>}> : (tensor<3x1xf32>) -> tensor<3x1xcomplex<f32>>
    return %4 : tensor<3x1xcomplex<f32>>
  }
}
