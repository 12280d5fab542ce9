module {
  sdy.mesh @mesh = <["a"=2, "b"=3], device_ids=[5, 4, 0, 3, 1, 2]>
  sdy.mesh @other = <["p"=6]>
  func.func public @main(%arg0: tensor<2xi32> {sdy.sharding = #sdy.sharding<@other, [{}]>}, %arg1: tensor<1xi32> {sdy.sharding = #sdy.sharding<@other, [{}]>}) -> (tensor<2xi32>, tensor<1xi32>) {
    %0 = sdy.reshard %arg0 <@other, [{"p"}]> : tensor<2xi32>
    %1 = sdy.reshard %arg1 <@other, [{"p":(3)2, "p":(1)3}]> : tensor<1xi32>
    return %0, %1 : tensor<2xi32>, tensor<1xi32>
  }
}
