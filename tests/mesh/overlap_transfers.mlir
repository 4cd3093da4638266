// RUN: meshwright-opt %s --overlap-transfers | FileCheck %s

#whole = #mw.route<"">
!t = tensor<i32>

// CHECK-LABEL: @sends_early_and_receives_late(
// CHECK-NEXT: mw.send %arg0
// CHECK-NEXT: %0 = mw.pointwise neg
// CHECK-NEXT: mw.send %0
// CHECK-NEXT: mw.pointwise not
// CHECK-NEXT: mw.receive
// CHECK-NEXT: mw.reshape
// CHECK-NEXT: mw.pointwise abs
func.func @sends_early_and_receives_late(%x: !t) attributes {mw.arguments = array<i64>} {
  %0 = mw.receive {channel = 0, senders = array<i64: 1>, receivers = array<i64: 0>, route = #whole, shard = array<i64>} : !t
  %1 = mw.reshape %0 : (!t) -> tensor<1xi32>
  %2 = mw.pointwise neg %x : (!t) -> !t
  %3 = mw.pointwise not %2 : (!t) -> !t
  %4 = mw.pointwise abs %1 : (tensor<1xi32>) -> tensor<1xi32>
  mw.send %2 {channel = 1, senders = array<i64: 0>, receivers = array<i64: 1>, route = #whole} : !t
  mw.send %x {channel = 2, senders = array<i64: 0>, receivers = array<i64: 1>, route = #whole} : !t
  return
}

// CHECK-LABEL: @an_unused_reshape_stays_behind_its_input(
// CHECK-NEXT: mw.receive
// CHECK-NEXT: mw.pointwise abs
// CHECK-NEXT: mw.reshape
func.func @an_unused_reshape_stays_behind_its_input() attributes {mw.arguments = array<i64>} {
  %0 = mw.receive {channel = 0, senders = array<i64: 1>, receivers = array<i64: 0>, route = #whole, shard = array<i64>} : !t
  %1 = mw.reshape %0 : (!t) -> tensor<1xi32>
  %2 = mw.pointwise abs %0 : (!t) -> !t
  return
}
