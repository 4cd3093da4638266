meshwright_library(simplify MLIR
  SOURCES arg_extremes.cpp arithmetic.cpp building.cpp complex_numbers.cpp constants.cpp
          contractions.cpp control_flow.cpp element_types.cpp empty_tensors.cpp hoisting.cpp indexing.cpp
          int8_weights.cpp legalize.cpp matching.cpp ranges.cpp reductions.cpp
          reshaped_dimensions.cpp serial_folds.cpp shapes.cpp simplify.cpp slices.cpp small_updates.cpp
          sorts.cpp sparse_sums.cpp sweep.cpp
  DEPENDS meshwright_interpreter)
