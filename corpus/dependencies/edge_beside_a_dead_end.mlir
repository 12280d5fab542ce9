module {
  func.func @main(%a: memref<24xf32>, %b: memref<24xf32>, %shape1: memref<1xindex>, %shape2: memref<2xindex>, %shape3: memref<3xindex>, %zero: f32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c5 = arith.constant 5 : index
    %c6 = arith.constant 6 : index
    %c23 = arith.constant 23 : index
    scf.for %i1 = %c0 to %c3 step %c1 {
      %v2 = memref.alloc() : memref<2x12xf32>
      scf.for %i13 = %c0 to %c3 step %c1 {
        %v14 = memref.alloc() : memref<3x8xf32>
        %v18 = memref.load %a[%c23] : memref<24xf32>
        %v20 = memref.reshape %a(%shape1) : (memref<24xf32>, memref<1xindex>) -> memref<24xf32>
        %v21 = memref.expand_shape %v20 [[0, 1]] output_shape [6, 4] : memref<24xf32> into memref<6x4xf32>
        %v22 = memref.reshape %v21(%shape2) : (memref<6x4xf32>, memref<2xindex>) -> memref<4x6xf32>
        %v23 = affine.apply affine_map<(d0) -> (d0 + 2)>(%i1)
        %v24 = memref.subview %v22[%c1, %v23] [2, 2] [2, 1] : memref<4x6xf32> to memref<2x2xf32, strided<[12, 1], offset: ?>>
        linalg.fill ins(%zero : f32) outs(%v24 : memref<2x2xf32, strided<[12, 1], offset: ?>>)
        %v26 = arith.cmpi ne, %i1, %c1 : index
        scf.if %v26 {
          %v28 = arith.cmpi ne, %i13, %c1 : index
          scf.if %v28 {
            %v30 = affine.apply affine_map<(d0) -> (d0 + 0)>(%i13)
            %v31 = memref.subview %v2[%c0, %v30] [1, 4] [3, 3] : memref<2x12xf32> to memref<1x4xf32, strided<[36, 3], offset: ?>>
            %v32 = memref.subview %v31[%c0, %c1] [1, 1] [1, 1] : memref<1x4xf32, strided<[36, 3], offset: ?>> to memref<1x1xf32, strided<[36, 3], offset: ?>>
            %v33 = memref.reshape %v2(%shape2) : (memref<2x12xf32>, memref<2xindex>) -> memref<4x6xf32>
            %v34 = memref.load %v32[%c0, %c0] : memref<1x1xf32, strided<[36, 3], offset: ?>>
            memref.store %v34, %v33[%c3, %c5] : memref<4x6xf32>
            %v39 = arith.cmpi ne, %i1, %c1 : index
            scf.if %v39 {
              %v41 = memref.expand_shape %a [[0, 1]] output_shape [4, 6] : memref<24xf32> into memref<4x6xf32>
              %v42 = memref.reshape %v41(%shape2) : (memref<4x6xf32>, memref<2xindex>) -> memref<6x4xf32>
              %v43 = affine.apply affine_map<(d0) -> (d0 + 3)>(%i13)
              %v44 = memref.subview %v42[%v43, %c0] [1, 2] [3, 3] : memref<6x4xf32> to memref<1x2xf32, strided<[12, 3], offset: ?>>
              %v45 = memref.subview %v44[%c0, %c0] [1, 2] [2, 1] : memref<1x2xf32, strided<[12, 3], offset: ?>> to memref<1x2xf32, strided<[24, 3], offset: ?>>
              %v49 = memref.load %v45[%c0, %c1] : memref<1x2xf32, strided<[24, 3], offset: ?>>
            } else {
              scf.for %i54 = %c0 to %c3 step %c1 {
                %v59 = memref.reshape %v2(%shape2) : (memref<2x12xf32>, memref<2xindex>) -> memref<3x8xf32>
                %v60 = memref.collapse_shape %v59 [[0, 1]] : memref<3x8xf32> into memref<24xf32>
                %v61 = memref.reshape %v14(%shape2) : (memref<3x8xf32>, memref<2xindex>) -> memref<3x8xf32>
                %v62 = memref.reshape %v61(%shape2) : (memref<3x8xf32>, memref<2xindex>) -> memref<2x12xf32>
                %v63 = memref.reshape %v62(%shape3) : (memref<2x12xf32>, memref<3xindex>) -> memref<2x3x4xf32>
                %v64 = memref.collapse_shape %v63 [[0, 1, 2]] : memref<2x3x4xf32> into memref<24xf32>
                %v65 = affine.apply affine_map<(d0) -> (d0 + 5)>(%i1)
                air.dma_memcpy_nd (%v60[%c0] [%c6] [%c3], %v64[%v65] [%c6] [%c1]) : (memref<24xf32>, memref<24xf32>)
                %v67 = arith.cmpi ne, %i13, %c1 : index
                scf.if %v67 {
                } else {
                }
              }
            }
          } else {
          }
        } else {
        }
        memref.dealloc %v14 : memref<3x8xf32>
      }
    }
  }
}
