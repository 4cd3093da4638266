// RUN: meshwright-opt %s --propagate-layouts --partition | FileCheck %s --implicit-check-not=mw.exchange

#mesh = #mw.mesh<"x=4">
#rows = #mw.layout<"x=4", "[{x}, {}]">
!t = tensor<8x6xf32>

// CHECK-LABEL: @divides_a_batch(
// CHECK-NEXT: mw.external_call {{.*}} (tensor<2x6xf32>) -> tensor<2xi32>
func.func @divides_a_batch(%a: !t {mw.layout = #rows}) -> tensor<8xi32> attributes {mw.mesh = #mesh} {
  %r = mw.external_call "f"(%a) {} attributes {batch_rank = 1} : (!t) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @gathers_what_is_no_batch(
// CHECK-NEXT: mw.exchange
// CHECK-NEXT: mw.external_call {{.*}} (tensor<8x6xf32>) -> tensor<8xi32>
func.func @gathers_what_is_no_batch(%a: !t {mw.layout = #rows}) -> tensor<8xi32>
    attributes {mw.mesh = #mesh} {
  %r = mw.external_call "f"(%a) {} : (!t) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @passes_shards_to_a_piecewise_call(
// CHECK-NEXT: mw.external_call {{.*}} (tensor<2x6xf32>) -> ()
func.func @passes_shards_to_a_piecewise_call(%a: !t {mw.layout = #rows}) attributes {mw.mesh = #mesh} {
  mw.external_call "f"(%a) {} attributes {has_effects, piecewise} : (!t) -> ()
  return
}

// CHECK-LABEL: @calls_on_one_device(
// CHECK-NEXT: mw.exchange
// CHECK-NEXT: mw.device_id
// CHECK: mw.case
// CHECK: mw.external_call "f"
// CHECK: mw.permute {{.*}} array<i64: 2, 2, 2, 2>
// CHECK-NEXT: return
func.func @calls_on_one_device(%a: !t {mw.layout = #rows}) -> tensor<i32> attributes {mw.mesh = #mesh} {
  %r = mw.external_call "f"(%a) {} attributes {device = 2} : (!t) -> tensor<i32>
  return %r : tensor<i32>
}
