// RUN: meshwright-opt %s --simplify | FileCheck %s

// CHECK-LABEL: @dot_absorbs_movement(
func.func @dot_absorbs_movement(%x: tensor<3x2xbf16>, %w: tensor<3x4xf32>) -> tensor<4x2xf32> {
  // CHECK-NEXT: mw.dot %arg0, %arg1 {lhs_factors = array<i64: 2, 1>, rhs_factors = array<i64: 2, 0>}
  // CHECK-NEXT: return
  %turned = mw.transpose %x {permutation = array<i64: 1, 0>}
      : (tensor<3x2xbf16>) -> tensor<2x3xbf16>
  %wide = mw.pointwise convert %turned : (tensor<2x3xbf16>) -> tensor<2x3xf32>
  %product = mw.dot %wide, %w {lhs_factors = array<i64: 0, 2>, rhs_factors = array<i64: 2, 1>}
      : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  %r = mw.transpose %product {permutation = array<i64: 1, 0>} : (tensor<2x4xf32>) -> tensor<4x2xf32>
  return %r : tensor<4x2xf32>
}

// CHECK-LABEL: @dot_drops_unit_dimensions(
func.func @dot_drops_unit_dimensions(%x: tensor<1x3xf32>, %w: tensor<3x4xf32>) -> tensor<1x4xf32> {
  // CHECK: mw.dot {{.*}}-> tensor<4xf32>
  %r = mw.dot %x, %w {lhs_factors = array<i64: 0, 2>, rhs_factors = array<i64: 2, 1>}
      : (tensor<1x3xf32>, tensor<3x4xf32>) -> tensor<1x4xf32>
  return %r : tensor<1x4xf32>
}

// CHECK-LABEL: @convolution_absorbs_movement(
func.func @convolution_absorbs_movement(%x: tensor<6x2x3xf32>, %k: tensor<2x3x4xf32>)
    -> tensor<5x2x4xf32> {
  // CHECK-NEXT: mw.convolution %arg0, %arg1 {{.*}}reversed = array<i64: 1>
  // CHECK-NEXT: return
  %input = mw.transpose %x {permutation = array<i64: 1, 2, 0>}
      : (tensor<6x2x3xf32>) -> tensor<2x3x6xf32>
  %turned = mw.transpose %k {permutation = array<i64: 2, 1, 0>}
      : (tensor<2x3x4xf32>) -> tensor<4x3x2xf32>
  %kernel = mw.reverse %turned {dimensions = array<i64: 2>}
      : (tensor<4x3x2xf32>) -> tensor<4x3x2xf32>
  %y = mw.convolution %input, %kernel {
      input_layout = array<i64: 0, 1, 2>, kernel_layout = array<i64: 0, 1, 2>,
      result_layout = array<i64: 0, 1, 2>, strides = array<i64: 1>, low = array<i64: 0>,
      input_dilations = array<i64: 1>, kernel_dilations = array<i64: 1>, reversed = array<i64: 0>,
      feature_groups = 1, batch_groups = 1}
      : (tensor<2x3x6xf32>, tensor<4x3x2xf32>) -> tensor<2x4x5xf32>
  %r = mw.transpose %y {permutation = array<i64: 2, 0, 1>}
      : (tensor<2x4x5xf32>) -> tensor<5x2x4xf32>
  return %r : tensor<5x2x4xf32>
}

// CHECK-LABEL: @convolution_absorbs_zeros(
func.func @convolution_absorbs_zeros(%x: tensor<2x6x3xf32>, %k: tensor<3x3x4xf32>) -> tensor<2x8x4xf32> {
  // CHECK-NEXT: mw.convolution %arg0, %arg1 {{.*}}low = array<i64: 3>
  // CHECK-NEXT: return
  %zero = mw.constant dense<0.0> : tensor<f32>
  %padded = mw.pad %x, %zero {low = array<i64: 0, 2, 0>, interior = array<i64: 0, 0, 0>}
      : (tensor<2x6x3xf32>, tensor<f32>) -> tensor<2x9x3xf32>
  %0 = mw.convolution %padded, %k {
      input_layout = array<i64: 0, 2, 1>, kernel_layout = array<i64: 2, 1, 0>,
      result_layout = array<i64: 0, 2, 1>, strides = array<i64: 1>, low = array<i64: 1>,
      input_dilations = array<i64: 1>, kernel_dilations = array<i64: 1>, reversed = array<i64: 0>,
      feature_groups = 1, batch_groups = 1}
      : (tensor<2x9x3xf32>, tensor<3x3x4xf32>) -> tensor<2x8x4xf32>
  return %0 : tensor<2x8x4xf32>
}
