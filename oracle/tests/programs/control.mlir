// Loops, branches and tuples.
// Each program asserts its own results, which follow from the specification's definitions.

// The first power of 3 that is not below 50, and a loop that never runs.
func.func private @grow(%from: tensor<i32>) -> tensor<i32> {
  %three = stablehlo.constant dense<3> : tensor<i32>
  %limit = stablehlo.constant dense<50> : tensor<i32>
  %0 = stablehlo.while(%x = %from) : tensor<i32>
  cond {
    %below = stablehlo.compare LT, %x, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %below : tensor<i1>
  } do {
    %next = stablehlo.multiply %x, %three : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }
  return %0 : tensor<i32>
}
func.func @main() {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %power = func.call @grow(%one) : (tensor<i32>) -> tensor<i32>
  check.expect_eq_const %power, dense<81> : tensor<i32>
  %same = func.call @grow(%power) : (tensor<i32>) -> tensor<i32>
  check.expect_eq_const %same, dense<81> : tensor<i32>
  return
}

// -----

// An index out of range, on either side, takes the last branch.
func.func @main() {
  %minus = stablehlo.constant dense<-1> : tensor<i32>
  %five = stablehlo.constant dense<5> : tensor<i32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %low = "stablehlo.case"(%minus) ({ stablehlo.return %zero : tensor<i32> }, { stablehlo.return %five : tensor<i32> }) : (tensor<i32>) -> tensor<i32>
  check.expect_eq_const %low, dense<5> : tensor<i32>
  %high = "stablehlo.case"(%five) ({ stablehlo.return %zero : tensor<i32> }, { stablehlo.return %minus : tensor<i32> }) : (tensor<i32>) -> tensor<i32>
  check.expect_eq_const %high, dense<-1> : tensor<i32>
  %no = stablehlo.constant dense<false> : tensor<i1>
  %else = "stablehlo.if"(%no) ({ stablehlo.return %zero : tensor<i32> }, { stablehlo.return %five : tensor<i32> }) : (tensor<i1>) -> tensor<i32>
  check.expect_eq_const %else, dense<5> : tensor<i32>
  %pair = stablehlo.tuple %five, %minus : tuple<tensor<i32>, tensor<i32>>
  %second = stablehlo.get_tuple_element %pair[1] : (tuple<tensor<i32>, tensor<i32>>) -> tensor<i32>
  check.expect_eq_const %second, dense<-1> : tensor<i32>
  return
}
