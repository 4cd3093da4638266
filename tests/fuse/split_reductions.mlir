// RUN: meshwright-opt %s --split-reductions | FileCheck %s

!scalar = tensor<f32>

// CHECK-LABEL: @columns
// CHECK: mw.reduce {{.*}}(tensor<1x256x16x1024xf32>, tensor<f32>) -> tensor<1x256x1024xf32>
// The user's initial value counts once.
// CHECK: mw.reduce %{{.*}}, %arg1 {{.*}} -> tensor<1x1024xf32>
func.func @columns(%x: tensor<4096x1024xf32>, %init: !scalar) -> tensor<1024xf32> {
  %sum = mw.reduce %x, %init attributes {dimensions = array<i64: 0>} : (tensor<4096x1024xf32>, !scalar) -> tensor<1024xf32> {
  ^bb0(%l: !scalar, %r: !scalar):
    %c = mw.pointwise add %l, %r : (!scalar, !scalar) -> !scalar
    mw.yield %c : !scalar
  }
  return %sum : tensor<1024xf32>
}

// CHECK-LABEL: @prime_length
// CHECK: mw.reduce {{.*}}(tensor<1x61x16384xf32>, tensor<f32>)
// CHECK: mw.reduce {{.*}}(tensor<1x1x579xf32>, tensor<f32>)
// CHECK: mw.reduce {{.*}}(tensor<1x62xf32>, tensor<f32>)
func.func @prime_length(%x: tensor<1000003xf32>, %init: !scalar) -> !scalar {
  %sum = mw.reduce %x, %init attributes {dimensions = array<i64: 0>} : (tensor<1000003xf32>, !scalar) -> !scalar {
  ^bb0(%l: !scalar, %r: !scalar):
    %c = mw.pointwise add %l, %r : (!scalar, !scalar) -> !scalar
    mw.yield %c : !scalar
  }
  return %sum : !scalar
}

// CHECK-LABEL: @rows_divide_already
// CHECK-NEXT: mw.reduce %arg0
func.func @rows_divide_already(%x: tensor<4096x1024xf32>, %init: !scalar) -> tensor<4096xf32> {
  %sum = mw.reduce %x, %init attributes {dimensions = array<i64: 1>} : (tensor<4096x1024xf32>, !scalar) -> tensor<4096xf32> {
  ^bb0(%l: !scalar, %r: !scalar):
    %c = mw.pointwise add %l, %r : (!scalar, !scalar) -> !scalar
    mw.yield %c : !scalar
  }
  return %sum : tensor<4096xf32>
}

// CHECK-LABEL: @few_long_rows
// CHECK: mw.reduce {{.*}}(tensor<3x64x16384xf32>, tensor<f32>)
func.func @few_long_rows(%x: tensor<3x1048576xf32>, %init: !scalar) -> tensor<3xf32> {
  %sum = mw.reduce %x, %init attributes {dimensions = array<i64: 1>} : (tensor<3x1048576xf32>, !scalar) -> tensor<3xf32> {
  ^bb0(%l: !scalar, %r: !scalar):
    %c = mw.pointwise add %l, %r : (!scalar, !scalar) -> !scalar
    mw.yield %c : !scalar
  }
  return %sum : tensor<3xf32>
}

// CHECK-LABEL: @wide_columns_of_a_batch
// CHECK: mw.reduce {{.*}}(tensor<8x32x16x1000xf32>, tensor<f32>)
func.func @wide_columns_of_a_batch(%x: tensor<8x512x1000xf32>, %init: !scalar) -> tensor<8x1000xf32> {
  %sum = mw.reduce %x, %init attributes {dimensions = array<i64: 1>} : (tensor<8x512x1000xf32>, !scalar) -> tensor<8x1000xf32> {
  ^bb0(%l: !scalar, %r: !scalar):
    %c = mw.pointwise add %l, %r : (!scalar, !scalar) -> !scalar
    mw.yield %c : !scalar
  }
  return %sum : tensor<8x1000xf32>
}
