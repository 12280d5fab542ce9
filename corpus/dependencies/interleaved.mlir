func.func @main(%a: memref<8xf32>, %zero: f32) {
  %even = memref.subview %a[0] [4] [2] : memref<8xf32> to memref<4xf32, strided<[2]>>
  %odd = memref.subview %a[1] [4] [2] : memref<8xf32> to memref<4xf32, strided<[2], offset: 1>>
  linalg.fill ins(%zero : f32) outs(%even : memref<4xf32, strided<[2]>>)
  linalg.fill ins(%zero : f32) outs(%odd : memref<4xf32, strided<[2], offset: 1>>)
  linalg.fill ins(%zero : f32) outs(%a : memref<8xf32>)
  return
}
