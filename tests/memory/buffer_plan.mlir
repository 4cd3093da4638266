// RUN: meshwright-opt %s --fuse-loops --tile-stages --order-updates --buffers | FileCheck %s --implicit-check-not=copied_bytes

!big = tensor<64x64xf32>
!line = tensor<1x64xf32>
!index = tensor<i32>
!flag = tensor<i1>

// Three temporaries take turns in two places.
// CHECK-LABEL: @reuse
// CHECK-SAME: mw.arena_bytes = 33408
func.func @reuse(%x: !big) -> !big {
  %0 = mw.cholesky %x : (!big) -> !big
  %1 = mw.cholesky %0 : (!big) -> !big
  %2 = mw.cholesky %1 : (!big) -> !big
  %3 = mw.cholesky %2 : (!big) -> !big
  return %3 : !big
}

// CHECK-LABEL: @elementwise_overwrites_its_operand
// CHECK: mw.cholesky {{.*}}["result0"]
// CHECK: mw.fusion{{.*}}["result0"]
func.func @elementwise_overwrites_its_operand(%x: !big) -> !big {
  %0 = mw.cholesky %x : (!big) -> !big
  %1 = mw.pointwise exp %0 : (!big) -> !big
  return %1 : !big
}

// CHECK-LABEL: @donated_update
// CHECK-SAME: mw.donor = 0
func.func @donated_update(%x: !big {mw.donated}, %u: !line, %i: !index) -> !big {
  %0 = mw.dynamic_update_slice %x, %u, %i, %i : (!big, !line, !index, !index) -> !big
  return %0 : !big
}

// CHECK-LABEL: @kept_argument_is_copied
// CHECK: mw.fusion{{.*}}mw.copied_bytes = 16384
func.func @kept_argument_is_copied(%x: !big, %u: !line, %i: !index) -> !big {
  %0 = mw.dynamic_update_slice %x, %u, %i, %i : (!big, !line, !index, !index) -> !big
  return %0 : !big
}

// CHECK-LABEL: @transposition_cannot_take_its_donor
// CHECK-NOT: mw.donor
// CHECK: return
func.func @transposition_cannot_take_its_donor(%x: !big {mw.donated}) -> !big {
  %0 = mw.transpose %x {permutation = array<i64: 1, 0>} : (!big) -> !big
  return %0 : !big
}

// Each sum would otherwise overwrite its own operand.
// CHECK-LABEL: @donors_name_their_results
// CHECK-SAME: -> ({{.*}}mw.donor = 1{{.*}}mw.donor = 0
func.func @donors_name_their_results(%x: !big {mw.donated = 1}, %y: !big {mw.donated = 0}, %z: !big) -> (!big, !big) {
  %0 = mw.pointwise add %x, %z : (!big, !big) -> !big
  %1 = mw.pointwise add %y, %z : (!big, !big) -> !big
  return %0, %1 : !big, !big
}

// CHECK-LABEL: @donor_goes_to_no_other_result
// CHECK-NOT: mw.donor
// CHECK: return {mw.copied_bytes = 32768
func.func @donor_goes_to_no_other_result(%x: !big {mw.donated = 0}, %y: !big {mw.donated = 1}) -> (!big, !big) {
  return %y, %x : !big, !big
}

// The read moves before the update, so the carried buffer is never copied.
// CHECK-LABEL: @late_read_in_a_loop
// CHECK: mw.dynamic_slice
// CHECK: mw.dynamic_update_slice
func.func @late_read_in_a_loop(%x: !big {mw.donated}, %u: !line {mw.donated}, %i: !index, %p: !flag) -> (!big, !line) {
  %r:2 = mw.while(%x, %u) : (!big, !line) -> (!big, !line) {
  ^bb0(%a: !big, %b: !line):
    mw.yield %p : !flag
  } do {
  ^bb0(%a: !big, %b: !line):
    %one = mw.constant dense<1.0> : !line
    %new = mw.dynamic_update_slice %a, %one, %i, %i : (!big, !line, !index, !index) -> !big
    %old = mw.dynamic_slice %a, %i, %i : (!big, !index, !index) -> !line
    mw.yield %new, %old : !big, !line
  }
  return %r#0, %r#1 : !big, !line
}

// CHECK-LABEL: @conditional_update
// CHECK-SAME: mw.donor = 0
func.func @conditional_update(%x: !big {mw.donated}, %u: !line, %i: !index) -> !big {
  %r = mw.case %i : (!index) -> !big {
    %0 = mw.dynamic_update_slice %x, %u, %i, %i : (!big, !line, !index, !index) -> !big
    mw.yield %0 : !big
  }, {
    mw.yield %x : !big
  }
  return %r : !big
}

// Each slot is filled where it lies, and the tiled kernel adds to its slot in place.
// CHECK-LABEL: @accumulated_products
// CHECK: mw.tiled
!wide = tensor<512x64xf32>
func.func @accumulated_products(%x: !wide, %w: !big, %p: !flag) -> (!wide, !wide) {
  %zero = mw.constant dense<0.0> : !wide
  %r:2 = mw.while(%zero, %zero) : (!wide, !wide) -> (!wide, !wide) {
  ^bb0(%a: !wide, %b: !wide):
    mw.yield %p : !flag
  } do {
  ^bb0(%a: !wide, %b: !wide):
    %product = mw.dot %b, %w {lhs_factors = array<i64: 0, 2>, rhs_factors = array<i64: 2, 1>} : (!wide, !big) -> !wide
    %sum = mw.pointwise add %a, %product : (!wide, !wide) -> !wide
    %next = mw.pointwise add %x, %product : (!wide, !wide) -> !wide
    mw.yield %sum, %next : !wide, !wide
  }
  return %r#0, %r#1 : !wide, !wide
}

// CHECK-LABEL: @call_overwrites_what_it_aliases
// CHECK: mw.cholesky {{.*}}["result0"]
// CHECK: mw.external_call {{.*}}["result0"]
func.func @call_overwrites_what_it_aliases(%x: !big) -> !big {
  %0 = mw.cholesky %x : (!big) -> !big
  %1 = mw.external_call "f"(%x, %0) {} attributes {aliases = array<i64: 1>} : (!big, !big) -> !big
  return %1 : !big
}

// CHECK-LABEL: @call_also_reads_what_it_aliases
// CHECK: mw.cholesky {{.*}}["arena
// CHECK: mw.external_call {{.*}}["result0"]
func.func @call_also_reads_what_it_aliases(%x: !big) -> !big {
  %0 = mw.cholesky %x : (!big) -> !big
  %1 = mw.external_call "f"(%0, %0) {} attributes {aliases = array<i64: 1>} : (!big, !big) -> !big
  return %1 : !big
}
