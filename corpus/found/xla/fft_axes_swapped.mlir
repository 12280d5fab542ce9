module {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<1x1x12xcomplex<f32>> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"b", "a"}]>}) -> (tensor<1x1x12xcomplex<f32>>) {
    %0 = "stablehlo.fft"(%arg0) <{fft_type = #stablehlo<fft_type FFT>, fft_length = array<i64: 12>}> : (tensor<1x1x12xcomplex<f32>>) -> tensor<1x1x12xcomplex<f32>>
    return %0 : tensor<1x1x12xcomplex<f32>>
  }
}
