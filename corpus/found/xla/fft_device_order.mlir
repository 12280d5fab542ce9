module {
  sdy.mesh @mesh = <["a"=2], device_ids=[1, 0]>
  func.func public @main(%arg0: tensor<1x1x4xcomplex<f32>>) -> (tensor<1x1x4xcomplex<f32>> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"a"}]>}) {
    %0 = "stablehlo.fft"(%arg0) <{fft_type = #stablehlo<fft_type FFT>, fft_length = array<i64: 4>}> : (tensor<1x1x4xcomplex<f32>>) -> tensor<1x1x4xcomplex<f32>>
    return %0 : tensor<1x1x4xcomplex<f32>>
  }
}
