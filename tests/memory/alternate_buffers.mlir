// RUN: meshwright-opt %s --note-trip-counts --fuse-loops --alternate-buffers --order-updates --buffers | FileCheck %s

!index = tensor<i32>
!line = tensor<1000xf32>

// CHECK-LABEL: @even_trips
// CHECK: mw.while{{.*}}mw.trips = 20
// CHECK-COUNT-2: mw.reverse
// CHECK-NOT: {{mw.reverse|copied_bytes}}
// CHECK: return
func.func @even_trips(%x: !line) -> !line {
  %start = mw.constant dense<0> : !index
  %end = mw.constant dense<40> : !index
  %one = mw.constant dense<1> : !index
  %0:2 = mw.while(%start, %x) : (!index, !line) -> (!index, !line) {
  ^bb0(%i: !index, %old: !line):
    %more = mw.pointwise lt %i, %end : (!index, !index) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !index, %old: !line):
    %new = mw.reverse %old {dimensions = array<i64: 0>} : (!line) -> !line
    %j = mw.pointwise add %i, %one : (!index, !index) -> !index
    mw.yield %j, %new : !index, !line
  }
  return %0#1 : !line
}

// CHECK-LABEL: @odd_trips
// CHECK: mw.reverse
// CHECK: mw.while{{.*}}mw.trips = 20
// CHECK-COUNT-2: mw.reverse
// CHECK-NOT: {{mw.reverse|copied_bytes}}
// CHECK: return
func.func @odd_trips(%x: !line) -> !line {
  %start = mw.constant dense<0> : !index
  %end = mw.constant dense<41> : !index
  %one = mw.constant dense<1> : !index
  %0:2 = mw.while(%start, %x) : (!index, !line) -> (!index, !line) {
  ^bb0(%i: !index, %old: !line):
    %more = mw.pointwise lt %i, %end : (!index, !index) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !index, %old: !line):
    %new = mw.reverse %old {dimensions = array<i64: 0>} : (!line) -> !line
    %j = mw.pointwise add %i, %one : (!index, !index) -> !index
    mw.yield %j, %new : !index, !line
  }
  return %0#1 : !line
}

// CHECK-LABEL: @only_the_last_trip_copies
// CHECK: mw.reverse
// CHECK: mw.case
// CHECK-NEXT: mw.yield {{.*}}copied_bytes = 400
// CHECK: mw.reverse
// CHECK-NOT: copied_bytes
// CHECK: return
func.func @only_the_last_trip_copies(%x: !line, %end: !index) -> !line {
  %start = mw.constant dense<0> : !index
  %one = mw.constant dense<1> : !index
  %0:2 = mw.while(%start, %x) : (!index, !line) -> (!index, !line) {
  ^bb0(%i: !index, %old: !line):
    %more = mw.pointwise lt %i, %end : (!index, !index) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !index, %old: !line):
    %new = mw.reverse %old {dimensions = array<i64: 0>} : (!line) -> !line
    %j = mw.pointwise add %i, %one : (!index, !index) -> !index
    mw.yield %j, %new : !index, !line
  }
  return %0#1 : !line
}

// CHECK-LABEL: @already_in_place
// CHECK: mw.while{{.*}}mw.trips = 40
// CHECK: mw.pointwise neg
// CHECK-NOT: mw.pointwise neg
func.func @already_in_place(%x: !line) -> !line {
  %start = mw.constant dense<0> : !index
  %end = mw.constant dense<40> : !index
  %one = mw.constant dense<1> : !index
  %0:2 = mw.while(%start, %x) : (!index, !line) -> (!index, !line) {
  ^bb0(%i: !index, %old: !line):
    %more = mw.pointwise lt %i, %end : (!index, !index) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !index, %old: !line):
    %new = mw.pointwise neg %old : (!line) -> !line
    %j = mw.pointwise add %i, %one : (!index, !index) -> !index
    mw.yield %j, %new : !index, !line
  }
  return %0#1 : !line
}

// CHECK-LABEL: @window_is_read_first
// CHECK: mw.while{{.*}}mw.trips = 40
// CHECK-NOT: copied_bytes
// CHECK: return
func.func @window_is_read_first(%x: !line) -> !line {
  %start = mw.constant dense<0> : !index
  %end = mw.constant dense<40> : !index
  %one = mw.constant dense<1> : !index
  %0:2 = mw.while(%start, %x) : (!index, !line) -> (!index, !line) {
  ^bb0(%i: !index, %old: !line):
    %more = mw.pointwise lt %i, %end : (!index, !index) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !index, %old: !line):
    %pivot = mw.dynamic_slice %old, %i : (!line, !index) -> tensor<1xf32>
    %scalar = mw.reshape %pivot : (tensor<1xf32>) -> tensor<f32>
    %all = mw.broadcast %scalar {dimensions = array<i64>} : (tensor<f32>) -> !line
    %new = mw.pointwise sub %old, %all : (!line, !line) -> !line
    %j = mw.pointwise add %i, %one : (!index, !index) -> !index
    mw.yield %j, %new : !index, !line
  }
  return %0#1 : !line
}

// CHECK-LABEL: @swap
// CHECK: mw.while{{.*}}mw.trips = 40
// CHECK-NOT: copied_bytes
// CHECK: return
func.func @swap(%x: !line) -> !line {
  %start = mw.constant dense<0> : !index
  %end = mw.constant dense<40> : !index
  %one = mw.constant dense<1> : !index
  %0:2 = mw.while(%start, %x) : (!index, !line) -> (!index, !line) {
  ^bb0(%i: !index, %old: !line):
    %more = mw.pointwise lt %i, %end : (!index, !index) -> tensor<i1>
    mw.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !index, %old: !line):
    %first = mw.dynamic_slice %old, %one : (!line, !index) -> tensor<1xf32>
    %second = mw.dynamic_slice %old, %i : (!line, !index) -> tensor<1xf32>
    %half = mw.dynamic_update_slice %old, %first, %i : (!line, tensor<1xf32>, !index) -> !line
    %late = mw.dynamic_slice %half, %one : (!line, !index) -> tensor<1xf32>
    %both = mw.pointwise add %second, %late : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
    %new = mw.dynamic_update_slice %half, %both, %one : (!line, tensor<1xf32>, !index) -> !line
    %j = mw.pointwise add %i, %one : (!index, !index) -> !index
    mw.yield %j, %new : !index, !line
  }
  return %0#1 : !line
}
