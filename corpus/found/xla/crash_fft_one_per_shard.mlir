module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<1x1x2xcomplex<f32>> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {}]>}) -> (tensor<1x1x2xcomplex<f32>> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"b"}]>}) {
    %0 = "stablehlo.fft"(%arg0) <{fft_type = #stablehlo<fft_type FFT>, fft_length = array<i64: 2>}> : (tensor<1x1x2xcomplex<f32>>) -> tensor<1x1x2xcomplex<f32>>
    return %0 : tensor<1x1x2xcomplex<f32>>
  }
}
