meshwright_library(weights MLIR
  SOURCES bound_arrays.cpp fixed_values.cpp fold_affine.cpp numbers.cpp quantize.cpp weight_uses.cpp
  DEPENDS meshwright_simplify)

meshwright_library(scrub MLIR
  SOURCES scrub_graph.cpp scrub_program.cpp scrubber.cpp value_flow.cpp
  DEPENDS meshwright_import meshwright_tensorflow_formats meshwright_weights)
