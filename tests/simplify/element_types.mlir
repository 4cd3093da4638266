// RUN: meshwright-opt %s --legalize | FileCheck %s

// CHECK-LABEL: @counts_in_integers(
func.func @counts_in_integers() -> tensor<5xbf16> {
  // CHECK-NEXT: mw.iota 0 : tensor<5xi32>
  // CHECK-NEXT: mw.pointwise convert
  %r = mw.iota 0 : tensor<5xbf16>
  return %r : tensor<5xbf16>
}

// CHECK-LABEL: @accumulates_in_f32(
func.func @accumulates_in_f32(%x: tensor<2x3xbf16>, %y: tensor<3xf8E4M3FN>, %init: tensor<bf16>)
    -> (tensor<2xbf16>, tensor<2xbf16>, tensor<2xbf16>) {
  // CHECK: mw.dot {{.*}}(tensor<2x3xbf16>, tensor<3xbf16>) -> tensor<2xf32>
  // CHECK: mw.reduce {{.*}}-> tensor<2xf32>
  // CHECK: mw.reduce {{.*}}-> tensor<2xf32>
  %a = mw.dot %x, %y {lhs_factors = array<i64: 0, 1>, rhs_factors = array<i64: 1>}
      : (tensor<2x3xbf16>, tensor<3xf8E4M3FN>) -> tensor<2xbf16>
  %b = mw.reduce %x, %init attributes {dimensions = array<i64: 1>}
      : (tensor<2x3xbf16>, tensor<bf16>) -> tensor<2xbf16> {
  ^bb0(%held: tensor<bf16>, %next: tensor<bf16>):
    %combined = mw.pointwise add %held, %next : (tensor<bf16>, tensor<bf16>) -> tensor<bf16>
    mw.yield %combined : tensor<bf16>
  }
  %c = mw.reduce %x, %init attributes {dimensions = array<i64: 1>}
      : (tensor<2x3xbf16>, tensor<bf16>) -> tensor<2xbf16> {
  ^bb0(%held: tensor<bf16>, %next: tensor<bf16>):
    %combined = mw.pointwise max %held, %next : (tensor<bf16>, tensor<bf16>) -> tensor<bf16>
    mw.yield %combined : tensor<bf16>
  }
  return %a, %b, %c : tensor<2xbf16>, tensor<2xbf16>, tensor<2xbf16>
}

// CHECK-LABEL: @convolves_in_i32(
func.func @convolves_in_i32(%x: tensor<1x2x6xui8>, %k: tensor<3x2x2xui8>) -> tensor<1x3x5xui8> {
  // CHECK: mw.convolution {{.*}}-> tensor<1x3x5xi32>
  %r = mw.convolution %x, %k {
      input_layout = array<i64: 0, 1, 2>, kernel_layout = array<i64: 0, 1, 2>,
      result_layout = array<i64: 0, 1, 2>, strides = array<i64: 1>, low = array<i64: 0>,
      input_dilations = array<i64: 1>, kernel_dilations = array<i64: 1>, reversed = array<i64: 0>,
      feature_groups = 1, batch_groups = 1}
      : (tensor<1x2x6xui8>, tensor<3x2x2xui8>) -> tensor<1x3x5xui8>
  return %r : tensor<1x3x5xui8>
}

// CHECK-LABEL: @ranks_whole_bytes(
func.func @ranks_whole_bytes(%x: tensor<9xui4>) -> (tensor<3xui4>, tensor<3xi32>) {
  // CHECK: mw.top_k {{.*}}(tensor<9xi8>)
  %values, %indices = mw.top_k %x : (tensor<9xui4>) -> (tensor<3xui4>, tensor<3xi32>)
  return %values, %indices : tensor<3xui4>, tensor<3xi32>
}

// CHECK-LABEL: @multiplies_parts(
func.func @multiplies_parts(%x: tensor<5xcomplex<f32>>, %y: tensor<5xcomplex<f32>>)
    -> tensor<complex<f32>> {
  // CHECK-COUNT-4: mw.dot {{.*}} -> tensor<f32>
  // CHECK: mw.pointwise complex
  %r = mw.dot %x, %y {lhs_factors = array<i64: 0>, rhs_factors = array<i64: 0>}
      : (tensor<5xcomplex<f32>>, tensor<5xcomplex<f32>>) -> tensor<complex<f32>>
  return %r : tensor<complex<f32>>
}

// CHECK-LABEL: @sums_few_complex_terms(
func.func @sums_few_complex_terms(%x: tensor<4xcomplex<f32>>, %y: tensor<4xcomplex<f32>>)
    -> tensor<complex<f32>> {
  // CHECK-NOT: mw.dot
  // CHECK-COUNT-2: mw.reduce {{.*}} -> tensor<f32>
  %r = mw.dot %x, %y {lhs_factors = array<i64: 0>, rhs_factors = array<i64: 0>}
      : (tensor<4xcomplex<f32>>, tensor<4xcomplex<f32>>) -> tensor<complex<f32>>
  return %r : tensor<complex<f32>>
}

// CHECK-LABEL: @widens_only_long_scans(
func.func @widens_only_long_scans(%x: tensor<16x17xbf16>, %init: tensor<bf16>) -> tensor<16x17xbf16> {
  // CHECK: mw.scan {{.*}} -> tensor<16x17xbf16>
  // CHECK: mw.scan {{.*}} -> tensor<16x17xf32>
  %short = mw.scan %x, %init attributes {dimension = 0 : i64}
      : (tensor<16x17xbf16>, tensor<bf16>) -> tensor<16x17xbf16> {
  ^bb0(%held: tensor<bf16>, %next: tensor<bf16>):
    %sum = mw.pointwise add %held, %next : (tensor<bf16>, tensor<bf16>) -> tensor<bf16>
    mw.yield %sum : tensor<bf16>
  }
  %long = mw.scan %short, %init attributes {dimension = 1 : i64}
      : (tensor<16x17xbf16>, tensor<bf16>) -> tensor<16x17xbf16> {
  ^bb0(%held: tensor<bf16>, %next: tensor<bf16>):
    %sum = mw.pointwise add %held, %next : (tensor<bf16>, tensor<bf16>) -> tensor<bf16>
    mw.yield %sum : tensor<bf16>
  }
  return %long : tensor<16x17xbf16>
}
