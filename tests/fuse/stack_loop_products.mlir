// RUN: meshwright-opt %s --stack-loop-products | FileCheck %s

!i = tensor<i32>
!w = tensor<128x128xf32>
!x = tensor<4x128xf32>

// CHECK-LABEL: @stacked(
// CHECK-NOT: mw.dot
// CHECK-COUNT-2: mw.dynamic_update_slice
// CHECK: %[[ALL:.*]] = mw.dot {{.*}}(tensor<9x4x128xf32>, tensor<9x4x128xf32>)
// CHECK-NEXT: mw.pointwise add %arg0, %[[ALL]]
func.func @stacked(%w: !w, %x: !x) -> !w {
  %zero = mw.constant dense<0> : !i
  %one = mw.constant dense<1> : !i
  %trips = mw.constant dense<9> : !i
  %0:3 = mw.while (%zero, %w, %x) : (!i, !w, !x) -> (!i, !w, !x) {
  ^bb0(%i: !i, %sum: !w, %h: !x):
    %more = mw.pointwise lt %i, %trips : (!i, !i) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !i, %sum: !w, %h: !x):
    %j = mw.pointwise add %i, %one : (!i, !i) -> !i
    %g = mw.pointwise tanh %h : (!x) -> !x
    %outer = mw.dot %h, %g {lhs_factors = array<i64: 2, 0>, rhs_factors = array<i64: 2, 1>} : (!x, !x) -> !w
    %next = mw.pointwise add %sum, %outer : (!w, !w) -> !w
    mw.yield %j, %next, %g : !i, !w, !x
  }
  return %0#1 : !w
}

// CHECK-LABEL: @too_long(
// CHECK-NOT: mw.dynamic_update_slice
func.func @too_long(%w: !w, %x: !x) -> !w {
  %zero = mw.constant dense<0> : !i
  %one = mw.constant dense<1> : !i
  %trips = mw.constant dense<100000> : !i
  %0:3 = mw.while (%zero, %w, %x) : (!i, !w, !x) -> (!i, !w, !x) {
  ^bb0(%i: !i, %sum: !w, %h: !x):
    %more = mw.pointwise lt %i, %trips : (!i, !i) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !i, %sum: !w, %h: !x):
    %j = mw.pointwise add %i, %one : (!i, !i) -> !i
    %g = mw.pointwise tanh %h : (!x) -> !x
    %outer = mw.dot %h, %g {lhs_factors = array<i64: 2, 0>, rhs_factors = array<i64: 2, 1>} : (!x, !x) -> !w
    %next = mw.pointwise add %sum, %outer : (!w, !w) -> !w
    mw.yield %j, %next, %g : !i, !w, !x
  }
  return %0#1 : !w
}

// CHECK-LABEL: @sum_is_read(
// CHECK-NOT: mw.dynamic_update_slice
func.func @sum_is_read(%w: !w, %x: !x) -> !w {
  %zero = mw.constant dense<0> : !i
  %one = mw.constant dense<1> : !i
  %trips = mw.constant dense<9> : !i
  %0:3 = mw.while (%zero, %w, %x) : (!i, !w, !x) -> (!i, !w, !x) {
  ^bb0(%i: !i, %sum: !w, %h: !x):
    %more = mw.pointwise lt %i, %trips : (!i, !i) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !i, %sum: !w, %h: !x):
    %j = mw.pointwise add %i, %one : (!i, !i) -> !i
    %g = mw.dot %h, %sum {lhs_factors = array<i64: 0, 2>, rhs_factors = array<i64: 2, 1>} : (!x, !w) -> !x
    %outer = mw.dot %h, %g {lhs_factors = array<i64: 2, 0>, rhs_factors = array<i64: 2, 1>} : (!x, !x) -> !w
    %next = mw.pointwise add %sum, %outer : (!w, !w) -> !w
    mw.yield %j, %next, %g : !i, !w, !x
  }
  return %0#1 : !w
}
