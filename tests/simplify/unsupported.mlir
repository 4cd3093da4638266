// RUN: not meshwright-opt %s --legalize 2>&1 | FileCheck %s

// CHECK: error: unsupported while in the body of a sort
func.func @loop_in_a_comparator(%x: tensor<4xi32>) -> tensor<4xi32> {
  %r = mw.sort %x attributes {dimension = 0 : i64} : (tensor<4xi32>) -> tensor<4xi32> {
  ^bb0(%left: tensor<i32>, %right: tensor<i32>):
    %raised = mw.while(%left) : (tensor<i32>) -> tensor<i32> {
    ^bb0(%value: tensor<i32>):
      %more = mw.pointwise lt %value, %right : (tensor<i32>, tensor<i32>) -> tensor<i1>
      mw.yield %more : tensor<i1>
    } do {
    ^bb0(%value: tensor<i32>):
      mw.yield %right : tensor<i32>
    }
    %less = mw.pointwise lt %left, %raised : (tensor<i32>, tensor<i32>) -> tensor<i1>
    mw.yield %less : tensor<i1>
  }
  return %r : tensor<4xi32>
}
