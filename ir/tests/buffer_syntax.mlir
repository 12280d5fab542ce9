#tile = affine_map<(d0)[s0] -> (d0 * 8 - (s0 + 1) floordiv 2)>
#first = affine_set<()[s0] : (s0 == 0, s0 <= 3)>
!row = memref<8xf32>
module @every_form attributes {note = "kept"} {
  memref.global "private" @table : memref<4xi32> = dense<0>
  air.channel @"a b" [1, 1] {broadcast_shape = [1, 2], depth = 2 : i32, channel_type = "x"}
  func.func private @kernel(!row, index) -> i32 attributes {link_with = "k.o"}
  func.func @main(%a: memref<4x8xf32> {keep}, %n: index, %any: memref<*xf32>) -> index {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %yes = arith.constant true
    %pad = arith.constant 0.0 : f32
    %less = arith.cmpi ult, %c0, %n : index
    %v0 = arith.select %less, %c0, %c1 : index
    %narrow = arith.index_cast %v0 : index to i32 loc("f.py":1:2)
    %i = affine.apply #tile(%c1)[%n]
    %m = affine.min affine_map<(d0) -> (d0, 3)>(%n)
    %d:2 = affine.delinearize_index %n into (4, 8) : index, index
    %b = memref.alloc(%n) {alignment = 64 : i64} : memref<?xf32, 1 : i32>
    %size = memref.dim %b, %c0 : memref<?xf32, 1 : i32>
    %shape = memref.alloca() : memref<1xindex>
    %table = memref.get_global @table : memref<4xi32>
    %flat = memref.reshape %a(%shape) : (memref<4x8xf32>, memref<1xindex>) -> memref<32xf32>
    %e = memref.expand_shape %flat [[0, 1]] output_shape [2, 16] : memref<32xf32> into memref<2x16xf32>
    %f = memref.collapse_shape %e [[0, 1]] : memref<2x16xf32> into memref<32xf32>
    %s = memref.subview %a[%d#0, 0] [1, 8] [1, 1] : memref<4x8xf32> to memref<8xf32, strided<[1], offset: ?>>
    %r = memref.reinterpret_cast %f to offset: [0], sizes: [8], strides: [1] : memref<32xf32> to !row
    %u = memref.cast %any : memref<*xf32> to !row
    %base, %meta:3 = memref.extract_strided_metadata %r : !row -> memref<f32>, index, index, index
    %k = func.call @kernel(%r, %meta#0) : (!row, index) -> i32
    %vector = vector.transfer_read %r[%c0], %pad {in_bounds = [true]}
      : !row, vector<8xf32>
    %odd = "other.op"(%vector) : (vector<8xf32>) -> f32
    linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%u : !row) {
    ^bb0(%old: f32):
      linalg.yield %pad : f32
    }
    affine.for %j = 0 to min affine_map<()[s0] -> (s0, 4)>()[%n] step 2 {
      %x = affine.load %a[%j, symbol(%n) mod 8] : memref<4x8xf32>
      memref.store %x, %r[%j] : !row
    }
    %sum = scf.parallel (%p) = (%c0) to (%n) step (%c1) init (%c0) -> index {
      scf.reduce(%p : index) {
      ^bb0(%lhs: index, %rhs: index):
        %both = arith.addi %lhs, %rhs : index
        scf.reduce.return %both : index
      }
    }
    scf.index_switch %n
    case 2 { memref.copy %r, %u : !row to !row }
    default {}
    %t, %new = air.execute -> (!row) {
      %inner = memref.alloc() : !row
      air.execute_terminator %inner : !row
    } {id = 1 : i32}
    %l = air.launch async [%t] (%x) in (%sx = %c1) args(%row = %new) : !row {
      air.segment @seg args(%whole = %row, %one = %sx) : !row, index attributes {id = 2} {
        air.herd tile (%tx) in (%n = %one) args(%mine = %whole) : !row {
          affine.if #first()[%tx] {
            air.channel.put @"a b"[] (%mine[%tx] [4] [2]) dest(%tx) : (!row)
          } else {
            %g = air.channel.get async @undeclared[%tx] (%mine[] [] []) : (!row)
            air.dma_memcpy_nd [%g] (%mine[0] [4] [1], %mine[4] [4] [1]) : (!row, !row)
          }
          air.herd_terminator
        }
      }
    }
    air.wait_all [%l]
    memref.dealloc %b : memref<?xf32, 1 : i32>
    return %sum : index
  }
}
