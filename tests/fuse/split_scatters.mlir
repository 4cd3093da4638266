// RUN: meshwright-opt %s --split-scatters | FileCheck %s

!indices = tensor<100000x1xi32>
!updates = tensor<100000xf32>
!scalar = tensor<f32>

// CHECK-LABEL: @histogram
// CHECK: mw.scatter {{.*}}(tensor<2x100xf32>, tensor<2x50000x1xi32>, tensor<2x50000xf32>)
// CHECK: mw.reduce {{.*}} -> tensor<100xf32>
func.func @histogram(%x: tensor<100xf32>, %at: !indices, %u: !updates) -> tensor<100xf32> {
  %0 = mw.scatter %x, %at, %u attributes {start_dimensions = array<i64: 0>, index_dimensions = array<i64: 0>, window_dimensions = array<i64: -1>} : (tensor<100xf32>, !indices, !updates) -> tensor<100xf32> {
  ^bb0(%old: !scalar, %new: !scalar):
    %sum = mw.pointwise add %old, %new : (!scalar, !scalar) -> !scalar
    mw.yield %sum : !scalar
  }
  return %0 : tensor<100xf32>
}

// CHECK-LABEL: @last_update_wins
// CHECK-NEXT: mw.scatter %arg0, %arg1, %arg2
func.func @last_update_wins(%x: tensor<100xf32>, %at: !indices, %u: !updates) -> tensor<100xf32> {
  %0 = mw.scatter %x, %at, %u attributes {start_dimensions = array<i64: 0>, index_dimensions = array<i64: 0>, window_dimensions = array<i64: -1>} : (tensor<100xf32>, !indices, !updates) -> tensor<100xf32> {
  ^bb0(%old: !scalar, %new: !scalar):
    mw.yield %new : !scalar
  }
  return %0 : tensor<100xf32>
}
