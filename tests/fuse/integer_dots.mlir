// RUN: meshwright-opt %s --float-integer-dots | FileCheck %s

// CHECK-LABEL: @bytes_in_parts
// CHECK: mw.dot {{.*}}(tensor<32x1024xf32>, tensor<1024x32xf32>)
// CHECK: mw.dot {{.*}}(tensor<32x1xf32>, tensor<1x32xf32>)
// CHECK: mw.pointwise add {{.*}} -> tensor<32x32xi32>
func.func @bytes_in_parts(%x: tensor<32x1025xi8>, %y: tensor<1025x32xi8>) -> tensor<32x32xi32> {
  %a = mw.pointwise convert %x : (tensor<32x1025xi8>) -> tensor<32x1025xi32>
  %b = mw.pointwise convert %y : (tensor<1025x32xi8>) -> tensor<1025x32xi32>
  %0 = mw.dot %a, %b {lhs_factors = array<i64: 0, 2>, rhs_factors = array<i64: 2, 1>} : (tensor<32x1025xi32>, tensor<1025x32xi32>) -> tensor<32x32xi32>
  return %0 : tensor<32x32xi32>
}

// CHECK-LABEL: @shorts
// CHECK: mw.dot {{.*}} -> tensor<32x32xf64>
// CHECK: mw.pointwise convert {{.*}} -> tensor<32x32xi64>
func.func @shorts(%x: tensor<32x64xi16>, %y: tensor<64x32xi16>) -> tensor<32x32xi32> {
  %a = mw.pointwise convert %x : (tensor<32x64xi16>) -> tensor<32x64xi32>
  %b = mw.pointwise convert %y : (tensor<64x32xi16>) -> tensor<64x32xi32>
  %0 = mw.dot %a, %b {lhs_factors = array<i64: 0, 2>, rhs_factors = array<i64: 2, 1>} : (tensor<32x64xi32>, tensor<64x32xi32>) -> tensor<32x32xi32>
  return %0 : tensor<32x32xi32>
}

// CHECK-LABEL: @too_wide
// CHECK: mw.dot {{.*}} -> tensor<32x32xi32>
func.func @too_wide(%x: tensor<32x64xui32>, %y: tensor<64x32xui32>) -> tensor<32x32xi32> {
  %a = mw.pointwise convert %x : (tensor<32x64xui32>) -> tensor<32x64xi32>
  %b = mw.pointwise convert %y : (tensor<64x32xui32>) -> tensor<64x32xi32>
  %0 = mw.dot %a, %b {lhs_factors = array<i64: 0, 2>, rhs_factors = array<i64: 2, 1>} : (tensor<32x64xi32>, tensor<64x32xi32>) -> tensor<32x32xi32>
  return %0 : tensor<32x32xi32>
}

// CHECK-LABEL: @few_rows
// CHECK: mw.dot {{.*}} -> tensor<2x32xi32>
func.func @few_rows(%x: tensor<2x64xi8>, %y: tensor<64x32xi8>) -> tensor<2x32xi32> {
  %a = mw.pointwise convert %x : (tensor<2x64xi8>) -> tensor<2x64xi32>
  %b = mw.pointwise convert %y : (tensor<64x32xi8>) -> tensor<64x32xi32>
  %0 = mw.dot %a, %b {lhs_factors = array<i64: 0, 2>, rhs_factors = array<i64: 2, 1>} : (tensor<2x64xi32>, tensor<64x32xi32>) -> tensor<2x32xi32>
  return %0 : tensor<2x32xi32>
}
