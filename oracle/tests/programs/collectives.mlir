// Collectives among four replicas, or two replicas of two partitions. Device d holds [d, 10 + d].
// Each program asserts its own results, which follow from the specification's definitions.

// Pieces are joined in the group's order.
func.func private @each(%x: tensor<2xi32>) -> tensor<4xi32> {
  %0 = "stablehlo.all_gather"(%x) {all_gather_dim = 0 : i64, replica_groups = dense<[[2, 0], [1, 3]]> : tensor<2x2xi64>} : (tensor<2xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
func.func @main() {
  %d0 = stablehlo.constant dense<[0, 10]> : tensor<2xi32>
  %d1 = stablehlo.constant dense<[1, 11]> : tensor<2xi32>
  %d2 = stablehlo.constant dense<[2, 12]> : tensor<2xi32>
  %d3 = stablehlo.constant dense<[3, 13]> : tensor<2xi32>
  %r0:4 = "interpreter.run_parallel"(%d0, %d1, %d2, %d3) {programs = [[@each], [@each], [@each], [@each]]} : (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>)
  check.expect_eq_const %r0#0, dense<[2, 12, 0, 10]> : tensor<4xi32>
  check.expect_eq_const %r0#1, dense<[1, 11, 3, 13]> : tensor<4xi32>
  check.expect_eq_const %r0#2, dense<[2, 12, 0, 10]> : tensor<4xi32>
  check.expect_eq_const %r0#3, dense<[1, 11, 3, 13]> : tensor<4xi32>
  return
}

// -----

func.func private @each(%x: tensor<2xi32>) -> tensor<2xi32> {
  %0 = "stablehlo.all_reduce"(%x) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.multiply %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {replica_groups = dense<[[0, 3], [1, 2]]> : tensor<2x2xi64>} : (tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
func.func @main() {
  %d0 = stablehlo.constant dense<[0, 10]> : tensor<2xi32>
  %d1 = stablehlo.constant dense<[1, 11]> : tensor<2xi32>
  %d2 = stablehlo.constant dense<[2, 12]> : tensor<2xi32>
  %d3 = stablehlo.constant dense<[3, 13]> : tensor<2xi32>
  %r0:4 = "interpreter.run_parallel"(%d0, %d1, %d2, %d3) {programs = [[@each], [@each], [@each], [@each]]} : (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>)
  check.expect_eq_const %r0#0, dense<[0, 130]> : tensor<2xi32>
  check.expect_eq_const %r0#1, dense<[2, 132]> : tensor<2xi32>
  check.expect_eq_const %r0#2, dense<[2, 132]> : tensor<2xi32>
  check.expect_eq_const %r0#3, dense<[0, 130]> : tensor<2xi32>
  return
}

// -----

func.func private @each(%x: tensor<2xi32>) -> tensor<1xi32> {
  %0 = "stablehlo.reduce_scatter"(%x) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {scatter_dimension = 0 : i64, replica_groups = dense<[[1, 0], [2, 3]]> : tensor<2x2xi64>} : (tensor<2xi32>) -> tensor<1xi32>
  return %0 : tensor<1xi32>
}
func.func @main() {
  %d0 = stablehlo.constant dense<[0, 10]> : tensor<2xi32>
  %d1 = stablehlo.constant dense<[1, 11]> : tensor<2xi32>
  %d2 = stablehlo.constant dense<[2, 12]> : tensor<2xi32>
  %d3 = stablehlo.constant dense<[3, 13]> : tensor<2xi32>
  %r0:4 = "interpreter.run_parallel"(%d0, %d1, %d2, %d3) {programs = [[@each], [@each], [@each], [@each]]} : (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>)
  check.expect_eq_const %r0#0, dense<21> : tensor<1xi32>
  check.expect_eq_const %r0#1, dense<1> : tensor<1xi32>
  check.expect_eq_const %r0#2, dense<5> : tensor<1xi32>
  check.expect_eq_const %r0#3, dense<25> : tensor<1xi32>
  return
}

// -----

func.func private @each(%x: tensor<2xi32>) -> tensor<2xi32> {
  %0 = "stablehlo.all_to_all"(%x) {split_dimension = 0 : i64, concat_dimension = 0 : i64, split_count = 2 : i64, replica_groups = dense<[[3, 0], [1, 2]]> : tensor<2x2xi64>} : (tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
func.func @main() {
  %d0 = stablehlo.constant dense<[0, 10]> : tensor<2xi32>
  %d1 = stablehlo.constant dense<[1, 11]> : tensor<2xi32>
  %d2 = stablehlo.constant dense<[2, 12]> : tensor<2xi32>
  %d3 = stablehlo.constant dense<[3, 13]> : tensor<2xi32>
  %r0:4 = "interpreter.run_parallel"(%d0, %d1, %d2, %d3) {programs = [[@each], [@each], [@each], [@each]]} : (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>)
  check.expect_eq_const %r0#0, dense<[13, 10]> : tensor<2xi32>
  check.expect_eq_const %r0#1, dense<[1, 2]> : tensor<2xi32>
  check.expect_eq_const %r0#2, dense<[11, 12]> : tensor<2xi32>
  check.expect_eq_const %r0#3, dense<[3, 0]> : tensor<2xi32>
  return
}

// -----

// A device that nothing is sent to gets zeros.
func.func private @each(%x: tensor<2xi32>) -> tensor<2xi32> {
  %0 = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[1, 0], [3, 1], [2, 2]]> : tensor<3x2xi64>} : (tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
func.func @main() {
  %d0 = stablehlo.constant dense<[0, 10]> : tensor<2xi32>
  %d1 = stablehlo.constant dense<[1, 11]> : tensor<2xi32>
  %d2 = stablehlo.constant dense<[2, 12]> : tensor<2xi32>
  %d3 = stablehlo.constant dense<[3, 13]> : tensor<2xi32>
  %r0:4 = "interpreter.run_parallel"(%d0, %d1, %d2, %d3) {programs = [[@each], [@each], [@each], [@each]]} : (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>)
  check.expect_eq_const %r0#0, dense<[1, 11]> : tensor<2xi32>
  check.expect_eq_const %r0#1, dense<[3, 13]> : tensor<2xi32>
  check.expect_eq_const %r0#2, dense<[2, 12]> : tensor<2xi32>
  check.expect_eq_const %r0#3, dense<0> : tensor<2xi32>
  return
}

// -----

// A group's first device is the source, and a device in no group gets zeros.
func.func private @each(%x: tensor<2xi32>) -> tensor<2xi32> {
  %0 = "stablehlo.collective_broadcast"(%x) {replica_groups = dense<[[3, 0, 1]]> : tensor<1x3xi64>} : (tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
func.func @main() {
  %d0 = stablehlo.constant dense<[0, 10]> : tensor<2xi32>
  %d1 = stablehlo.constant dense<[1, 11]> : tensor<2xi32>
  %d2 = stablehlo.constant dense<[2, 12]> : tensor<2xi32>
  %d3 = stablehlo.constant dense<[3, 13]> : tensor<2xi32>
  %r0:4 = "interpreter.run_parallel"(%d0, %d1, %d2, %d3) {programs = [[@each], [@each], [@each], [@each]]} : (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>)
  check.expect_eq_const %r0#0, dense<[3, 13]> : tensor<2xi32>
  check.expect_eq_const %r0#1, dense<[3, 13]> : tensor<2xi32>
  check.expect_eq_const %r0#2, dense<0> : tensor<2xi32>
  check.expect_eq_const %r0#3, dense<[3, 13]> : tensor<2xi32>
  return
}

// -----

// Without a channel, replicas meet within each partition.
func.func private @each(%x: tensor<2xi32>) -> tensor<2xi32> {
  %0 = "stablehlo.all_reduce"(%x) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
func.func @main() {
  %d0 = stablehlo.constant dense<[0, 10]> : tensor<2xi32>
  %d1 = stablehlo.constant dense<[1, 11]> : tensor<2xi32>
  %d2 = stablehlo.constant dense<[2, 12]> : tensor<2xi32>
  %d3 = stablehlo.constant dense<[3, 13]> : tensor<2xi32>
  %r0:4 = "interpreter.run_parallel"(%d0, %d1, %d2, %d3) {programs = [[@each, @each], [@each, @each]]} : (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>)
  check.expect_eq_const %r0#0, dense<[2, 22]> : tensor<2xi32>
  check.expect_eq_const %r0#1, dense<[4, 24]> : tensor<2xi32>
  check.expect_eq_const %r0#2, dense<[2, 22]> : tensor<2xi32>
  check.expect_eq_const %r0#3, dense<[4, 24]> : tensor<2xi32>
  return
}

// -----

// With a channel, a group of replicas takes in all their partitions.
func.func private @each(%x: tensor<2xi32>) -> tensor<2xi32> {
  %0 = "stablehlo.all_reduce"(%x) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {replica_groups = dense<[[0], [1]]> : tensor<2x1xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>} : (tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
func.func @main() {
  %d0 = stablehlo.constant dense<[0, 10]> : tensor<2xi32>
  %d1 = stablehlo.constant dense<[1, 11]> : tensor<2xi32>
  %d2 = stablehlo.constant dense<[2, 12]> : tensor<2xi32>
  %d3 = stablehlo.constant dense<[3, 13]> : tensor<2xi32>
  %r0:4 = "interpreter.run_parallel"(%d0, %d1, %d2, %d3) {programs = [[@each, @each], [@each, @each]]} : (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>)
  check.expect_eq_const %r0#0, dense<[1, 21]> : tensor<2xi32>
  check.expect_eq_const %r0#1, dense<[1, 21]> : tensor<2xi32>
  check.expect_eq_const %r0#2, dense<[5, 25]> : tensor<2xi32>
  check.expect_eq_const %r0#3, dense<[5, 25]> : tensor<2xi32>
  return
}

// -----

// Global ids count partitions within replicas.
func.func private @each(%x: tensor<2xi32>) -> tensor<2xi32> {
  %0 = "stablehlo.all_reduce"(%x) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %v = stablehlo.maximum %p, %q : tensor<i32>
    stablehlo.return %v : tensor<i32>
  }) {replica_groups = dense<[[0, 3], [1, 2]]> : tensor<2x2xi64>, use_global_device_ids, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>} : (tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
func.func @main() {
  %d0 = stablehlo.constant dense<[0, 10]> : tensor<2xi32>
  %d1 = stablehlo.constant dense<[1, 11]> : tensor<2xi32>
  %d2 = stablehlo.constant dense<[2, 12]> : tensor<2xi32>
  %d3 = stablehlo.constant dense<[3, 13]> : tensor<2xi32>
  %r0:4 = "interpreter.run_parallel"(%d0, %d1, %d2, %d3) {programs = [[@each, @each], [@each, @each]]} : (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>)
  check.expect_eq_const %r0#0, dense<[3, 13]> : tensor<2xi32>
  check.expect_eq_const %r0#1, dense<[2, 12]> : tensor<2xi32>
  check.expect_eq_const %r0#2, dense<[2, 12]> : tensor<2xi32>
  check.expect_eq_const %r0#3, dense<[3, 13]> : tensor<2xi32>
  return
}

// -----

// With a channel, a permute's pairs are partitions of each replica.
func.func private @each(%x: tensor<2xi32>) -> tensor<2xi32> {
  %0 = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[1, 0]]> : tensor<1x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>} : (tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
func.func @main() {
  %d0 = stablehlo.constant dense<[0, 10]> : tensor<2xi32>
  %d1 = stablehlo.constant dense<[1, 11]> : tensor<2xi32>
  %d2 = stablehlo.constant dense<[2, 12]> : tensor<2xi32>
  %d3 = stablehlo.constant dense<[3, 13]> : tensor<2xi32>
  %r0:4 = "interpreter.run_parallel"(%d0, %d1, %d2, %d3) {programs = [[@each, @each], [@each, @each]]} : (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>)
  check.expect_eq_const %r0#0, dense<[1, 11]> : tensor<2xi32>
  check.expect_eq_const %r0#1, dense<0> : tensor<2xi32>
  check.expect_eq_const %r0#2, dense<[3, 13]> : tensor<2xi32>
  check.expect_eq_const %r0#3, dense<0> : tensor<2xi32>
  return
}
