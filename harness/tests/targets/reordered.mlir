// The partition in reordered.hlo gathers among devices 0 and 3, and among 1 and 2.
sdy.mesh @mesh = <["x"=2, "y"=2], device_ids=[0, 3, 2, 1]>
func.func @main(%a: tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x", "y"}]>})
    -> (tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
  return %a : tensor<4xf32>
}
