// RUN: meshwright-opt %s --simplify | FileCheck %s

!table = tensor<100xf32>
!window = tensor<2xf32>
!index = tensor<i32>
!flag = tensor<i1>

// CHECK-LABEL: @conditional_update
// CHECK: %[[OLD:.*]] = mw.dynamic_slice %arg0, %arg2
// CHECK: %[[NEW:.*]] = mw.pointwise select %{{.*}}, %arg1, %[[OLD]]
// CHECK: %[[ALL:.*]] = mw.dynamic_update_slice %arg0, %[[NEW]], %arg2
// CHECK-NEXT: return %[[ALL]]
func.func @conditional_update(%x: !table, %u: !window, %i: !index, %p: !flag) -> !table {
  %all = mw.broadcast %p {dimensions = array<i64>} : (!flag) -> tensor<100xi1>
  %0 = mw.dynamic_update_slice %x, %u, %i : (!table, !window, !index) -> !table
  %1 = mw.pointwise select %all, %0, %x : (tensor<100xi1>, !table, !table) -> !table
  return %1 : !table
}

// CHECK-LABEL: @another_table
// CHECK: mw.pointwise select {{.*}} -> tensor<100xf32>
func.func @another_table(%x: !table, %y: !table, %u: !window, %i: !index, %p: tensor<100xi1>) -> !table {
  %0 = mw.dynamic_update_slice %x, %u, %i : (!table, !window, !index) -> !table
  %1 = mw.pointwise select %p, %0, %y : (tensor<100xi1>, !table, !table) -> !table
  return %1 : !table
}

// As in a `vmap` of a loop, whose finished problems keep their state.
// CHECK-LABEL: @conditional_scatter
// CHECK: %[[NOWHERE:.*]] = mw.constant dense<-1>
// CHECK: %[[AT:.*]] = mw.pointwise select %{{.*}}, %{{.*}}, %[[NOWHERE]]
// CHECK: %[[ALL:.*]] = mw.scatter %arg0,
// CHECK-NOT: select
// CHECK: return %[[ALL]]
func.func @conditional_scatter(%x: tensor<4x50xf32>, %at: tensor<4x1xi32>, %u: tensor<4xf32>, %p: tensor<4xi1>) -> tensor<4x50xf32> {
  %all = mw.broadcast %p {dimensions = array<i64: 0>} : (tensor<4xi1>) -> tensor<4x50xi1>
  %0 = mw.scatter %x, %at, %u attributes {start_dimensions = array<i64: 1>, index_dimensions = array<i64: 0>, window_dimensions = array<i64: 0, -1>} : (tensor<4x50xf32>, tensor<4x1xi32>, tensor<4xf32>) -> tensor<4x50xf32> {
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    mw.yield %new : tensor<f32>
  }
  %1 = mw.pointwise select %all, %0, %x : (tensor<4x50xi1>, tensor<4x50xf32>, tensor<4x50xf32>) -> tensor<4x50xf32>
  return %1 : tensor<4x50xf32>
}

// A sum that starts at +0 is never -0, so the zeros need not be added.
// CHECK-LABEL: @accumulated_windows
// CHECK: mw.while
// CHECK-NOT: mw.pointwise {{.*}}tensor<100xf32>
// CHECK: mw.pointwise add {{.*}} -> tensor<2xf32>
// CHECK-NOT: mw.pointwise {{.*}}tensor<100xf32>
// CHECK: return
func.func @accumulated_windows(%u: !window, %n: !index) -> !table {
  %zeros = mw.constant dense<0.0> : !table
  %one = mw.constant dense<1> : !index
  %0:2 = mw.while(%one, %zeros) : (!index, !table) -> (!index, !table) {
  ^bb0(%i: !index, %sum: !table):
    %more = mw.pointwise lt %i, %n : (!index, !index) -> !flag
    mw.yield %more : !flag
  } do {
  ^bb0(%i: !index, %sum: !table):
    %term = mw.dynamic_update_slice %zeros, %u, %i : (!table, !window, !index) -> !table
    %next = mw.pointwise add %sum, %term : (!table, !table) -> !table
    %j = mw.pointwise add %i, %one : (!index, !index) -> !index
    mw.yield %j, %next : !index, !table
  }
  return %0#1 : !table
}

// CHECK-LABEL: @may_hold_negative_zero
// CHECK: mw.pointwise add %arg0, %{{.*}} -> tensor<100xf32>
// CHECK: mw.dynamic_update_slice
func.func @may_hold_negative_zero(%x: !table, %u: !window, %i: !index) -> !table {
  %zeros = mw.constant dense<0.0> : !table
  %0 = mw.dynamic_update_slice %zeros, %u, %i : (!table, !window, !index) -> !table
  %1 = mw.pointwise add %x, %0 : (!table, !table) -> !table
  return %1 : !table
}
