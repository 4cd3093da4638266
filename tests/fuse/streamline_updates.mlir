// RUN: meshwright-opt %s --streamline-updates | FileCheck %s

!index = tensor<i32>
!rows = tensor<40xf32>
!row = tensor<1xf32>

// CHECK-LABEL: @every_row
// CHECK: %[[BLANK:.*]] = mw.uninitialized
// CHECK: mw.while(%{{.*}}, %[[BLANK]])
func.func @every_row(%x: !rows, %u: !row) -> !rows {
  %start = mw.constant dense<0> : !index
  %end = mw.constant dense<40> : !index
  %one = mw.constant dense<1> : !index
  %0:2 = mw.while(%start, %x) : (!index, !rows) -> (!index, !rows) {
  ^bb0(%i: !index, %old: !rows):
    %more = mw.pointwise lt %i, %end : (!index, !index) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !index, %old: !rows):
    %new = mw.dynamic_update_slice %old, %u, %i : (!rows, !row, !index) -> !rows
    %j = mw.pointwise add %i, %one : (!index, !index) -> !index
    mw.yield %j, %new : !index, !rows
  }
  return %0#1 : !rows
}

// CHECK-LABEL: @every_row_backwards
// CHECK: %[[BLANK:.*]] = mw.uninitialized
// CHECK: mw.while(%{{.*}}, %[[BLANK]])
func.func @every_row_backwards(%x: !rows, %u: !row) -> !rows {
  %start = mw.constant dense<0> : !index
  %end = mw.constant dense<40> : !index
  %one = mw.constant dense<1> : !index
  %0:2 = mw.while(%start, %x) : (!index, !rows) -> (!index, !rows) {
  ^bb0(%i: !index, %old: !rows):
    %more = mw.pointwise lt %i, %end : (!index, !index) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !index, %old: !rows):
    %left = mw.pointwise sub %end, %i : (!index, !index) -> !index
    %at = mw.pointwise sub %left, %one : (!index, !index) -> !index
    %new = mw.dynamic_update_slice %old, %u, %at : (!rows, !row, !index) -> !rows
    %j = mw.pointwise add %i, %one : (!index, !index) -> !index
    mw.yield %j, %new : !index, !rows
  }
  return %0#1 : !rows
}

// CHECK-LABEL: @too_few_trips
// CHECK-NOT: mw.uninitialized
// CHECK: return
func.func @too_few_trips(%x: !rows, %u: !row) -> !rows {
  %start = mw.constant dense<0> : !index
  %end = mw.constant dense<39> : !index
  %one = mw.constant dense<1> : !index
  %0:2 = mw.while(%start, %x) : (!index, !rows) -> (!index, !rows) {
  ^bb0(%i: !index, %old: !rows):
    %more = mw.pointwise lt %i, %end : (!index, !index) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !index, %old: !rows):
    %new = mw.dynamic_update_slice %old, %u, %i : (!rows, !row, !index) -> !rows
    %j = mw.pointwise add %i, %one : (!index, !index) -> !index
    mw.yield %j, %new : !index, !rows
  }
  return %0#1 : !rows
}

// CHECK-LABEL: @first_row_missed
// CHECK-NOT: mw.uninitialized
// CHECK: return
func.func @first_row_missed(%x: !rows, %u: !row) -> !rows {
  %start = mw.constant dense<1> : !index
  %end = mw.constant dense<41> : !index
  %one = mw.constant dense<1> : !index
  %0:2 = mw.while(%start, %x) : (!index, !rows) -> (!index, !rows) {
  ^bb0(%i: !index, %old: !rows):
    %more = mw.pointwise lt %i, %end : (!index, !index) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !index, %old: !rows):
    %new = mw.dynamic_update_slice %old, %u, %i : (!rows, !row, !index) -> !rows
    %j = mw.pointwise add %i, %one : (!index, !index) -> !index
    mw.yield %j, %new : !index, !rows
  }
  return %0#1 : !rows
}

// CHECK-LABEL: @rows_are_read
// CHECK-NOT: mw.uninitialized
// CHECK: return
func.func @rows_are_read(%x: !rows, %u: !row) -> !rows {
  %start = mw.constant dense<0> : !index
  %end = mw.constant dense<40> : !index
  %one = mw.constant dense<1> : !index
  %0:2 = mw.while(%start, %x) : (!index, !rows) -> (!index, !rows) {
  ^bb0(%i: !index, %old: !rows):
    %more = mw.pointwise lt %i, %end : (!index, !index) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !index, %old: !rows):
    %last = mw.dynamic_slice %old, %end : (!rows, !index) -> !row
    %new = mw.dynamic_update_slice %old, %last, %i : (!rows, !row, !index) -> !rows
    %j = mw.pointwise add %i, %one : (!index, !index) -> !index
    mw.yield %j, %new : !index, !rows
  }
  return %0#1 : !rows
}

!line = tensor<2000xf32>
!inner = tensor<1998xf32>

// CHECK-LABEL: @interior_from_neighbours
// CHECK: %[[ALL:.*]] = mw.pointwise select %{{.*}}, %{{.*}}, %arg0
// CHECK-NEXT: return %[[ALL]]
func.func @interior_from_neighbours(%x: !line) -> !line {
  %one = mw.constant dense<1> : !index
  %0 = mw.slice %x {starts = array<i64: 2>, strides = array<i64: 1>} : (!line) -> !inner
  %1 = mw.dynamic_update_slice %x, %0, %one : (!line, !inner, !index) -> !line
  return %1 : !line
}

// CHECK-LABEL: @interior_from_elsewhere
// CHECK: mw.dynamic_update_slice
func.func @interior_from_elsewhere(%x: !line, %u: !inner) -> !line {
  %one = mw.constant dense<1> : !index
  %0 = mw.dynamic_update_slice %x, %u, %one : (!line, !inner, !index) -> !line
  return %0 : !line
}
