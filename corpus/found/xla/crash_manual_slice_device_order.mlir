module {
  sdy.mesh @mesh = <["a"=2, "b"=2, "c"=2], device_ids=[6, 5, 3, 1, 4, 7, 0, 2]>
  func.func public @main(%arg0: tensor<2x2x1xf32>) -> (tensor<1x1x2xf32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, [{"a"}, {"c"}, {}]>] out_shardings=[<@mesh, [{}, {}, {"a"}]>] manual_axes={"a"} (%arg1: tensor<1x2x1xf32>) {
      %1 = stablehlo.slice %arg1 [0:1, 0:1, 0:1] : (tensor<1x2x1xf32>) -> tensor<1x1x1xf32>
      sdy.return %1 : tensor<1x1x1xf32>
    } : (tensor<2x2x1xf32>) -> tensor<1x1x2xf32>
    return %0 : tensor<1x1x2xf32>
  }
}
