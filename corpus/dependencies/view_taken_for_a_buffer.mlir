func.func @main(%out: memref<4x4xf32>, %zero: f32) {
  %made, %flat = air.execute -> (memref<16xf32>) {
    %0 = memref.alloc() : memref<16xf32>
    air.execute_terminator %0 : memref<16xf32>
  }
  %square = memref.expand_shape %flat [[0, 1]] output_shape [4, 4] : memref<16xf32> into memref<4x4xf32>
  %filled = air.execute [%made] {
    linalg.fill ins(%zero : f32) outs(%flat : memref<16xf32>)
  }
  %copied = air.execute [%made] {
    memref.copy %square, %out : memref<4x4xf32> to memref<4x4xf32>
  }
  air.wait_all [%filled, %copied]
  return
}
