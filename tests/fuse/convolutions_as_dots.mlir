// RUN: meshwright-opt %s --convolutions-as-dots | FileCheck %s

// CHECK-LABEL: @strided(
// CHECK-NEXT: mw.slice %arg0 {{.*}}strides = array<i64: 1, 2, 1>
// CHECK: mw.dot {{.*}} -> tensor<2x5x7xf32>
func.func @strided(%x: tensor<2x9x3xf32>, %k: tensor<1x3x7xf32>) -> tensor<2x5x7xf32> {
  %0 = mw.convolution %x, %k {
      input_layout = array<i64: 0, 2, 1>, kernel_layout = array<i64: 2, 1, 0>,
      result_layout = array<i64: 0, 2, 1>, strides = array<i64: 2>, low = array<i64: 0>,
      input_dilations = array<i64: 1>, kernel_dilations = array<i64: 1>, reversed = array<i64: 0>,
      feature_groups = 1, batch_groups = 1}
      : (tensor<2x9x3xf32>, tensor<1x3x7xf32>) -> tensor<2x5x7xf32>
  return %0 : tensor<2x5x7xf32>
}

// CHECK-LABEL: @input_gradient(
// CHECK: mw.dot {{.*}} -> tensor<2x5x3xf32>
// CHECK: mw.pad {{.*}}interior = array<i64: 0, 1, 0>
func.func @input_gradient(%x: tensor<2x5x7xf32>, %k: tensor<1x7x3xf32>) -> tensor<2x10x3xf32> {
  %0 = mw.convolution %x, %k {
      input_layout = array<i64: 0, 2, 1>, kernel_layout = array<i64: 2, 1, 0>,
      result_layout = array<i64: 0, 2, 1>, strides = array<i64: 1>, low = array<i64: 0>,
      input_dilations = array<i64: 2>, kernel_dilations = array<i64: 1>, reversed = array<i64: 0>,
      feature_groups = 1, batch_groups = 1}
      : (tensor<2x5x7xf32>, tensor<1x7x3xf32>) -> tensor<2x10x3xf32>
  return %0 : tensor<2x10x3xf32>
}

// CHECK-LABEL: @kernel_gradient(
// CHECK: mw.dot {{.*}}(tensor<2x5x3x1xf32>, tensor<2x5x7xf32>) -> tensor<1x3x7xf32>
func.func @kernel_gradient(%x: tensor<2x9x3xf32>, %k: tensor<2x5x7xf32>) -> tensor<1x3x7xf32> {
  %0 = mw.convolution %x, %k {
      input_layout = array<i64: 2, 0, 1>, kernel_layout = array<i64: 2, 0, 1>,
      result_layout = array<i64: 1, 2, 0>, strides = array<i64: 1>, low = array<i64: 0>,
      input_dilations = array<i64: 1>, kernel_dilations = array<i64: 2>, reversed = array<i64: 0>,
      feature_groups = 1, batch_groups = 1}
      : (tensor<2x9x3xf32>, tensor<2x5x7xf32>) -> tensor<1x3x7xf32>
  return %0 : tensor<1x3x7xf32>
}

// CHECK-LABEL: @overlapping(
// CHECK-NEXT: mw.convolution
func.func @overlapping(%x: tensor<2x9x3xf32>, %k: tensor<2x3x7xf32>) -> tensor<2x8x7xf32> {
  %0 = mw.convolution %x, %k {
      input_layout = array<i64: 0, 2, 1>, kernel_layout = array<i64: 2, 1, 0>,
      result_layout = array<i64: 0, 2, 1>, strides = array<i64: 1>, low = array<i64: 0>,
      input_dilations = array<i64: 1>, kernel_dilations = array<i64: 1>, reversed = array<i64: 0>,
      feature_groups = 1, batch_groups = 1}
      : (tensor<2x9x3xf32>, tensor<2x3x7xf32>) -> tensor<2x8x7xf32>
  return %0 : tensor<2x8x7xf32>
}

// CHECK-LABEL: @past_the_end(
// CHECK-NEXT: mw.convolution
func.func @past_the_end(%x: tensor<2x9x3xf32>, %k: tensor<1x3x7xf32>) -> tensor<2x10x7xf32> {
  %0 = mw.convolution %x, %k {
      input_layout = array<i64: 0, 2, 1>, kernel_layout = array<i64: 2, 1, 0>,
      result_layout = array<i64: 0, 2, 1>, strides = array<i64: 1>, low = array<i64: 0>,
      input_dilations = array<i64: 1>, kernel_dilations = array<i64: 1>, reversed = array<i64: 0>,
      feature_groups = 1, batch_groups = 1}
      : (tensor<2x9x3xf32>, tensor<1x3x7xf32>) -> tensor<2x10x7xf32>
  return %0 : tensor<2x10x7xf32>
}
