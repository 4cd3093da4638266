meshwright_library(tensorflow_model MLIR
  SOURCES
    entry_point.cpp
    load_model.cpp
    lower_model.cpp
    model.cpp
  DEPENDS meshwright_tensorflow_formats meshwright_tensorflow_lowering meshwright_tensorflow_passes)
