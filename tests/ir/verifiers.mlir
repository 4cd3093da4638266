// RUN: meshwright-opt %s --split-input-file --verify-diagnostics

func.func @mixed_shapes(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{needs matching shapes}}
  %0 = mw.pointwise add %a, %b : (tensor<2xf32>, tensor<3xf32>) -> tensor<2xf32>
  return
}

// -----
func.func @integer_exponential(%a: tensor<2xi32>) {
  // expected-error @+1 {{needs a type that exp takes}}
  %0 = mw.pointwise exp %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----
func.func @slice_past_the_end(%a: tensor<6xf32>) {
  // expected-error @+1 {{needs a window inside the input}}
  %0 = mw.slice %a {starts = array<i64: 2>, strides = array<i64: 2>} : (tensor<6xf32>) -> tensor<3xf32>
  return
}

// -----
func.func @repeated_dimension(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{needs distinct dimensions below 2, not 1}}
  %0 = mw.transpose %a {permutation = array<i64: 1, 1>} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----
func.func @mismatched_contraction(%a: tensor<2x3xf32>, %b: tensor<4xf32>) {
  // expected-error @+1 {{needs one size for each factor}}
  %0 = mw.dot %a, %b {lhs_factors = array<i64: 0, 1>, rhs_factors = array<i64: 1>} : (tensor<2x3xf32>, tensor<4xf32>) -> tensor<2xf32>
  return
}

// -----
func.func @window_wider_than_table(%table: tensor<100x8xf32>, %ids: tensor<7x1xi32>) {
  // expected-error @+1 {{needs windows that fit the table}}
  %0 = mw.gather %table, %ids {start_dimensions = array<i64: 0>, index_dimensions = array<i64: 0>, window_dimensions = array<i64: -1, 1>} : (tensor<100x8xf32>, tensor<7x1xi32>) -> tensor<7x9xf32>
  return
}

// -----
func.func @loop_changes_type(%a: tensor<f32>, %p: tensor<i1>) {
  // expected-error @+1 {{needs matching yielded values}}
  %0 = mw.while(%a) : (tensor<f32>) -> tensor<f32> {
  ^bb0(%x: tensor<f32>):
    mw.yield %p : tensor<i1>
  } do {
  ^bb0(%x: tensor<f32>):
    mw.yield %p : tensor<i1>
  }
  return
}

// -----
func.func @dynamic_shape(%a: tensor<?xf32>) {
  // expected-error @+1 {{must be static tensor of a supported element type}}
  %0 = mw.reshape %a : (tensor<?xf32>) -> tensor<4xf32>
  return
}

// -----
func.func @alias_of_another_type(%a: tensor<2xf32>) {
  // expected-error @+1 {{needs aliases of distinct inputs, of their results' types}}
  %0 = mw.external_call "f"(%a) {} attributes {aliases = array<i64: 0>} : (tensor<2xf32>) -> tensor<3xf32>
  return
}
