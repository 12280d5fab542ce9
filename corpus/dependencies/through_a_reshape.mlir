func.func @main(%shape: memref<2xindex>, %x: memref<4x4xf32>, %y: memref<4x4xf32>) {
  %flat = memref.alloc() : memref<16xf32>
  %square = memref.reshape %flat(%shape) : (memref<16xf32>, memref<2xindex>) -> memref<4x4xf32>
  linalg.matmul ins(%x, %square : memref<4x4xf32>, memref<4x4xf32>) outs(%y : memref<4x4xf32>)
  memref.dealloc %flat : memref<16xf32>
  return
}
