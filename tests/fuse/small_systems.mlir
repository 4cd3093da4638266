// RUN: meshwright-opt %s --expand-small-systems | FileCheck %s

!index = tensor<i32>
!small = tensor<3x3xf64>
!large = tensor<9x9xf64>

// CHECK-LABEL: @small
// CHECK-NOT: mw.cholesky
// CHECK-COUNT-3: mw.pointwise sqrt
// CHECK-NOT: mw.triangular_solve
// CHECK: return
func.func @small(%x: !small) -> !small {
  %start = mw.constant dense<0> : !index
  %end = mw.constant dense<40> : !index
  %one = mw.constant dense<1> : !index
  %0:2 = mw.while(%start, %x) : (!index, !small) -> (!index, !small) {
  ^bb0(%i: !index, %old: !small):
    %more = mw.pointwise lt %i, %end : (!index, !index) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !index, %old: !small):
    %factor = mw.cholesky %old {lower} : (!small) -> !small
    %new = mw.triangular_solve %factor, %old {left_side, lower} : (!small, !small) -> !small
    %j = mw.pointwise add %i, %one : (!index, !index) -> !index
    mw.yield %j, %new : !index, !small
  }
  return %0#1 : !small
}

// CHECK-LABEL: @large
// CHECK: mw.cholesky
// CHECK: mw.triangular_solve
func.func @large(%x: !large) -> !large {
  %start = mw.constant dense<0> : !index
  %end = mw.constant dense<40> : !index
  %one = mw.constant dense<1> : !index
  %0:2 = mw.while(%start, %x) : (!index, !large) -> (!index, !large) {
  ^bb0(%i: !index, %old: !large):
    %more = mw.pointwise lt %i, %end : (!index, !index) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !index, %old: !large):
    %factor = mw.cholesky %old {lower} : (!large) -> !large
    %new = mw.triangular_solve %factor, %old {left_side, lower} : (!large, !large) -> !large
    %j = mw.pointwise add %i, %one : (!index, !index) -> !index
    mw.yield %j, %new : !index, !large
  }
  return %0#1 : !large
}

// CHECK-LABEL: @outside_loops
// CHECK: mw.cholesky
func.func @outside_loops(%x: !small) -> !small {
  %0 = mw.cholesky %x : (!small) -> !small
  return %0 : !small
}
