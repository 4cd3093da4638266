// RUN: meshwright-opt %s --simplify --legalize | FileCheck %s

!t = tensor<4xf32>
!index = tensor<i32>

// CHECK-LABEL: @shares_and_drops_only_pure_calls(
// CHECK-NEXT: %[[A:[0-9]+]] = mw.external_call "pure"(%arg0) {n = 1 : i8}
// CHECK-NEXT: %[[B:[0-9]+]] = mw.external_call "pure"(%arg0) {n = 2 : i8}
// CHECK-NEXT: mw.external_call "effect"
// CHECK-NEXT: mw.external_call "effect"
// CHECK-NEXT: return %[[A]], %[[A]], %[[B]]
func.func @shares_and_drops_only_pure_calls(%x: !t) -> (!t, !t, !t) {
  %a = mw.external_call "pure"(%x) {n = 1 : i8} : (!t) -> !t
  %b = mw.external_call "pure"(%x) {n = 1 : i8} : (!t) -> !t
  %c = mw.external_call "pure"(%x) {n = 2 : i8} : (!t) -> !t
  %dead = mw.external_call "unused"(%x) {} : (!t) -> !t
  %0 = mw.external_call "effect"(%x) {} attributes {has_effects} : (!t) -> !t
  %1 = mw.external_call "effect"(%x) {} attributes {has_effects} : (!t) -> !t
  return %a, %b, %c : !t, !t, !t
}

// CHECK-LABEL: @keeps_an_effect_on_nothing(
// CHECK-NEXT: mw.external_call "effect"
func.func @keeps_an_effect_on_nothing(%token: tensor<0xi1>) {
  %0 = mw.external_call "effect"(%token) {} attributes {has_effects}
      : (tensor<0xi1>) -> tensor<0xi1>
  return
}

// CHECK-LABEL: @leaves_a_call_in_its_loop(
// CHECK-NEXT: mw.while
// CHECK: mw.external_call "pure"
func.func @leaves_a_call_in_its_loop(%x: !index, %n: !index) -> !index {
  %r = mw.while(%x) : (!index) -> !index {
  ^bb0(%i: !index):
    %go = mw.pointwise lt %i, %n : (!index, !index) -> tensor<i1>
    mw.yield %go : tensor<i1>
  } do {
  ^bb0(%i: !index):
    %step = mw.external_call "pure"(%n) {} : (!index) -> !index
    %next = mw.pointwise add %i, %step : (!index, !index) -> !index
    mw.yield %next : !index
  }
  return %r : !index
}
