// RUN: meshwright-opt %s --batch-loop-products | FileCheck %s

!index = tensor<i32>
!state = tensor<2x64xf32>
!matrix = tensor<64x64xf32>

// The product with the input leaves the loop, and the one with the state cannot.
// CHECK-LABEL: @recurrence
// CHECK: %[[ALL:.*]] = mw.dot %arg0, %arg1 {lhs_factors = array<i64: 0, 1, 3>, rhs_factors = array<i64: 3, 2>} {{.*}} -> tensor<9x2x64xf32>
// CHECK: mw.while
// CHECK-NOT: mw.dot
// CHECK: mw.dynamic_slice %[[ALL]]
// CHECK: mw.dot
// CHECK-NOT: mw.dot
func.func @recurrence(%inputs: tensor<9x2x64xf32>, %w: !matrix, %first: !state) -> !state {
  %zero = mw.constant dense<0> : !index
  %one = mw.constant dense<1> : !index
  %nine = mw.constant dense<9> : !index
  %0:2 = mw.while(%zero, %first) : (!index, !state) -> (!index, !state) {
  ^bb0(%i: !index, %h: !state):
    %more = mw.pointwise lt %i, %nine : (!index, !index) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !index, %h: !state):
    %row = mw.dynamic_slice %inputs, %i, %zero, %zero : (tensor<9x2x64xf32>, !index, !index, !index) -> tensor<1x2x64xf32>
    %x = mw.reshape %row : (tensor<1x2x64xf32>) -> !state
    %a = mw.dot %x, %w {lhs_factors = array<i64: 0, 2>, rhs_factors = array<i64: 2, 1>} : (!state, !matrix) -> !state
    %b = mw.dot %h, %w {lhs_factors = array<i64: 0, 2>, rhs_factors = array<i64: 2, 1>} : (!state, !matrix) -> !state
    %next = mw.pointwise add %a, %b : (!state, !state) -> !state
    %j = mw.pointwise add %i, %one : (!index, !index) -> !index
    mw.yield %j, %next : !index, !state
  }
  return %0#1 : !state
}
