meshwright_unit_test(tensorflow_ops MLIR
  SOURCES ../tensorflow_passes/function_builder.cpp control_flow_test.cpp lower_test.cpp malformed_nodes_test.cpp support_test.cpp
  DEPENDS meshwright_tensorflow_lowering)
