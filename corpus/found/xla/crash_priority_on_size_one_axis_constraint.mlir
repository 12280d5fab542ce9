module {
  sdy.mesh @mesh = <["a"=1, "b"=2]>
  sdy.mesh @other = <["p"=2, "q"=1]>
  func.func public @main(%arg0: tensor<1xi32>, %arg1: tensor<i32>) -> (tensor<i32>) {
    %0 = sdy.sharding_constraint %arg0 <@other, [{"q"}p2]> : tensor<1xi32>
    return %arg1 : tensor<i32>
  }
}
