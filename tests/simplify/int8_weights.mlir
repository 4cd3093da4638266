// RUN: meshwright-opt %s --read-int8-weights --simplify | FileCheck %s

// CHECK-LABEL: @scale_of_columns
// CHECK-NOT: tensor<64x32xf32>
// CHECK: %[[DOT:.*]] = mw.dot %arg0, %arg1
// CHECK: %[[SCALE:.*]] = mw.broadcast %arg2 {dimensions = array<i64: 1>}
// CHECK: mw.pointwise mul %[[DOT]], %[[SCALE]]
func.func @scale_of_columns(%x: tensor<2x64xf32>, %q: tensor<64x32xi8>, %s: tensor<32xf32>) -> tensor<2x32xf32> {
  %0 = mw.pointwise convert %q : (tensor<64x32xi8>) -> tensor<64x32xf32>
  %1 = mw.broadcast %s {dimensions = array<i64: 1>} : (tensor<32xf32>) -> tensor<64x32xf32>
  %2 = mw.pointwise mul %0, %1 : (tensor<64x32xf32>, tensor<64x32xf32>) -> tensor<64x32xf32>
  %3 = mw.dot %x, %2 {lhs_factors = array<i64: 0, 2>, rhs_factors = array<i64: 2, 1>} : (tensor<2x64xf32>, tensor<64x32xf32>) -> tensor<2x32xf32>
  return %3 : tensor<2x32xf32>
}

// CHECK-LABEL: @scale_of_summed_rows
// CHECK-NOT: tensor<64x32xf32>
// CHECK: %[[SCALED:.*]] = mw.pointwise mul %arg0, %arg2
// CHECK-NEXT: mw.dot %arg1, %[[SCALED]]
func.func @scale_of_summed_rows(%x: tensor<64xf32>, %q: tensor<64x32xi8>, %s: tensor<64xf32>) -> tensor<32xf32> {
  %0 = mw.pointwise convert %q : (tensor<64x32xi8>) -> tensor<64x32xf32>
  %1 = mw.broadcast %s {dimensions = array<i64: 0>} : (tensor<64xf32>) -> tensor<64x32xf32>
  %2 = mw.pointwise mul %1, %0 : (tensor<64x32xf32>, tensor<64x32xf32>) -> tensor<64x32xf32>
  %3 = mw.dot %2, %x {lhs_factors = array<i64: 1, 0>, rhs_factors = array<i64: 1>} : (tensor<64x32xf32>, tensor<64xf32>) -> tensor<32xf32>
  return %3 : tensor<32xf32>
}

// CHECK-LABEL: @scale_of_blocks_stays
// CHECK: mw.dot {{.*}} : (tensor<64xf32>, tensor<64x32xf32>)
func.func @scale_of_blocks_stays(%x: tensor<64xf32>, %q: tensor<4x16x32xi8>, %s: tensor<4x32xf32>) -> tensor<32xf32> {
  %0 = mw.pointwise convert %q : (tensor<4x16x32xi8>) -> tensor<4x16x32xf32>
  %1 = mw.broadcast %s {dimensions = array<i64: 0, 2>} : (tensor<4x32xf32>) -> tensor<4x16x32xf32>
  %2 = mw.pointwise mul %0, %1 : (tensor<4x16x32xf32>, tensor<4x16x32xf32>) -> tensor<4x16x32xf32>
  %3 = mw.reshape %2 : (tensor<4x16x32xf32>) -> tensor<64x32xf32>
  %4 = mw.dot %x, %3 {lhs_factors = array<i64: 1>, rhs_factors = array<i64: 1, 0>} : (tensor<64xf32>, tensor<64x32xf32>) -> tensor<32xf32>
  return %4 : tensor<32xf32>
}

// CHECK-LABEL: @rounded_product_stays
// CHECK: mw.dot {{.*}} : (tensor<64xf32>, tensor<64x32xbf16>)
func.func @rounded_product_stays(%x: tensor<64xf32>, %q: tensor<64x32xi8>, %s: tensor<32xbf16>) -> tensor<32xf32> {
  %0 = mw.pointwise convert %q : (tensor<64x32xi8>) -> tensor<64x32xbf16>
  %1 = mw.broadcast %s {dimensions = array<i64: 1>} : (tensor<32xbf16>) -> tensor<64x32xbf16>
  %2 = mw.pointwise mul %0, %1 : (tensor<64x32xbf16>, tensor<64x32xbf16>) -> tensor<64x32xbf16>
  %3 = mw.dot %x, %2 {lhs_factors = array<i64: 1>, rhs_factors = array<i64: 1, 0>} : (tensor<64xf32>, tensor<64x32xbf16>) -> tensor<32xf32>
  return %3 : tensor<32xf32>
}

// CHECK-LABEL: @layer_of_a_stack
// CHECK-NOT: x64x32xf32>
// CHECK: mw.dot {{.*}} : (tensor<64xf32>, tensor<64x32xi8>)
func.func @layer_of_a_stack(%x: tensor<64xf32>, %q: tensor<3x64x32xi8>, %s: tensor<3x32xf32>, %i: tensor<i32>) -> tensor<32xf32> {
  %zero = mw.constant dense<0> : tensor<i32>
  %0 = mw.pointwise convert %q : (tensor<3x64x32xi8>) -> tensor<3x64x32xf32>
  %1 = mw.broadcast %s {dimensions = array<i64: 0, 2>} : (tensor<3x32xf32>) -> tensor<3x64x32xf32>
  %2 = mw.pointwise mul %0, %1 : (tensor<3x64x32xf32>, tensor<3x64x32xf32>) -> tensor<3x64x32xf32>
  %3 = mw.dynamic_slice %2, %i, %zero, %zero : (tensor<3x64x32xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x64x32xf32>
  %4 = mw.reshape %3 : (tensor<1x64x32xf32>) -> tensor<64x32xf32>
  %5 = mw.dot %x, %4 {lhs_factors = array<i64: 1>, rhs_factors = array<i64: 1, 0>} : (tensor<64xf32>, tensor<64x32xf32>) -> tensor<32xf32>
  return %5 : tensor<32xf32>
}

// CHECK-LABEL: @depthwise_convolution
// CHECK-NOT: tensor<3x8x2xf32>
// CHECK: mw.convolution {{.*}} : (tensor<2x9x8xf32>, tensor<3x1x16xi8>)
// CHECK: mw.broadcast {{.*}} {dimensions = array<i64: 2>} : (tensor<16xf32>)
func.func @depthwise_convolution(%x: tensor<2x9x8xf32>, %q: tensor<3x8x2xi8>, %s: tensor<8x2xf32>) -> tensor<2x7x16xf32> {
  %0 = mw.pointwise convert %q : (tensor<3x8x2xi8>) -> tensor<3x8x2xf32>
  %1 = mw.broadcast %s {dimensions = array<i64: 1, 2>} : (tensor<8x2xf32>) -> tensor<3x8x2xf32>
  %2 = mw.pointwise mul %0, %1 : (tensor<3x8x2xf32>, tensor<3x8x2xf32>) -> tensor<3x8x2xf32>
  %3 = mw.reshape %2 : (tensor<3x8x2xf32>) -> tensor<3x1x16xf32>
  %4 = mw.convolution %x, %3 {input_layout = array<i64: 0, 2, 1>, kernel_layout = array<i64: 2, 1, 0>, result_layout = array<i64: 0, 2, 1>, strides = array<i64: 1>, low = array<i64: 0>, input_dilations = array<i64: 1>, kernel_dilations = array<i64: 1>, reversed = array<i64: 0>, feature_groups = 8, batch_groups = 1} : (tensor<2x9x8xf32>, tensor<3x1x16xf32>) -> tensor<2x7x16xf32>
  return %4 : tensor<2x7x16xf32>
}

// CHECK-LABEL: @embedding
// CHECK-NOT: tensor<20x32xf32>
// CHECK: mw.gather %arg0, %arg2 {{.*}} -> tensor<10x32xi8>
// CHECK: mw.gather %arg1, %arg2 {{.*}} -> tensor<10xf32>
func.func @embedding(%q: tensor<20x32xi8>, %s: tensor<20xf32>, %i: tensor<10x1xi32>) -> tensor<10x32xf32> {
  %0 = mw.pointwise convert %q : (tensor<20x32xi8>) -> tensor<20x32xf32>
  %1 = mw.broadcast %s {dimensions = array<i64: 0>} : (tensor<20xf32>) -> tensor<20x32xf32>
  %2 = mw.pointwise mul %0, %1 : (tensor<20x32xf32>, tensor<20x32xf32>) -> tensor<20x32xf32>
  %3 = mw.gather %2, %i {start_dimensions = array<i64: 0>, index_dimensions = array<i64: 0>, window_dimensions = array<i64: -1, 1>} : (tensor<20x32xf32>, tensor<10x1xi32>) -> tensor<10x32xf32>
  return %3 : tensor<10x32xf32>
}
