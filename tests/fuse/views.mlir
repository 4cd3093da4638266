// RUN: meshwright-opt %s --fuse-loops --find-views --buffers | FileCheck %s

!stack = tensor<5x32x32xf32>
!layer = tensor<1x32x32xf32>
!index = tensor<i32>

// CHECK-LABEL: @moving_layer
// CHECK: mw.pointwise neg
// CHECK: mw.fusion{{.*}}mw.view
// CHECK: mw.cholesky
func.func @moving_layer(%x: !stack, %i: !index) -> !layer {
  %zero = mw.constant dense<0> : !index
  %at = mw.pointwise neg %i : (!index) -> !index
  %0 = mw.dynamic_slice %x, %at, %zero, %zero : (!stack, !index, !index, !index) -> !layer
  %1 = mw.cholesky %0 : (!layer) -> !layer
  return %1 : !layer
}

// CHECK-LABEL: @not_contiguous
// CHECK-NOT: mw.view
func.func @not_contiguous(%x: !stack) -> tensor<1x20x20xf32> {
  %0 = mw.slice %x {starts = array<i64: 1, 0, 0>, strides = array<i64: 1, 1, 1>} : (!stack) -> tensor<1x20x20xf32>
  %1 = mw.cholesky %0 : (tensor<1x20x20xf32>) -> tensor<1x20x20xf32>
  return %1 : tensor<1x20x20xf32>
}

// CHECK-LABEL: @table_may_be_overwritten
// CHECK-NOT: mw.view
func.func @table_may_be_overwritten(%x: !stack {mw.donated}) -> !layer {
  %0 = mw.slice %x {starts = array<i64: 1, 0, 0>, strides = array<i64: 1, 1, 1>} : (!stack) -> !layer
  %1 = mw.cholesky %0 : (!layer) -> !layer
  return %1 : !layer
}
