module @case attributes {mhlo.num_partitions = 4 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["x"=4]>
  func.func public @main(%arg0: tensor<4xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) -> (tensor<4xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.pad %arg0, %c, low = [-1], high = [0], interior = [0] : (tensor<4xi32>, tensor<i32>) -> tensor<3xi32>
    %1 = stablehlo.pad %arg0, %c, low = [0], high = [-3], interior = [0] : (tensor<4xi32>, tensor<i32>) -> tensor<1xi32>
    %2 = stablehlo.concatenate %0, %1, dim = 0 : (tensor<3xi32>, tensor<1xi32>) -> tensor<4xi32>
    %3 = stablehlo.pad %arg0, %c, low = [-3], high = [0], interior = [0] : (tensor<4xi32>, tensor<i32>) -> tensor<1xi32>
    %4 = stablehlo.pad %arg0, %c, low = [0], high = [-1], interior = [0] : (tensor<4xi32>, tensor<i32>) -> tensor<3xi32>
    %5 = stablehlo.concatenate %3, %4, dim = 0 : (tensor<1xi32>, tensor<3xi32>) -> tensor<4xi32>
    %6 = stablehlo.subtract %2, %5 : tensor<4xi32>
    return %6 : tensor<4xi32>
  }
}
