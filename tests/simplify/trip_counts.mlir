// RUN: meshwright-opt %s --note-trip-counts | FileCheck %s

!index = tensor<i32>
!flag = tensor<i1>

// CHECK-LABEL: @the_nearer_of_two_bounds
// CHECK: mw.while{{.*}}mw.trips = 4
func.func @the_nearer_of_two_bounds() -> !index {
  %zero = mw.constant dense<0> : !index
  %two = mw.constant dense<2> : !index
  %down = mw.constant dense<-1> : !index
  %seven = mw.constant dense<7> : !index
  %0:2 = mw.while(%zero, %zero) : (!index, !index) -> (!index, !index) {
  ^bb0(%i: !index, %j: !index):
    %first = mw.pointwise lt %i, %seven : (!index, !index) -> !flag
    %second = mw.pointwise lt %j, %seven : (!index, !index) -> !flag
    %both = mw.pointwise and %first, %second : (!flag, !flag) -> !flag
    mw.yield %both : !flag
  } do {
  ^bb0(%i: !index, %j: !index):
    %slow = mw.pointwise sub %i, %down : (!index, !index) -> !index
    %fast = mw.pointwise add %j, %two : (!index, !index) -> !index
    mw.yield %slow, %fast : !index, !index
  }
  return %0#0 : !index
}

// CHECK-LABEL: @may_end_early
// CHECK-NOT: mw.trips
func.func @may_end_early(%goes_on: !flag) -> !index {
  %zero = mw.constant dense<0> : !index
  %one = mw.constant dense<1> : !index
  %seven = mw.constant dense<7> : !index
  %0 = mw.while(%zero) : (!index) -> !index {
  ^bb0(%i: !index):
    %below = mw.pointwise lt %i, %seven : (!index, !index) -> !flag
    %both = mw.pointwise and %below, %goes_on : (!flag, !flag) -> !flag
    mw.yield %both : !flag
  } do {
  ^bb0(%i: !index):
    %next = mw.pointwise add %i, %one : (!index, !index) -> !index
    mw.yield %next : !index
  }
  return %0 : !index
}
