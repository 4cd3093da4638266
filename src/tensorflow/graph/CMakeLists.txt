meshwright_library(tensorflow_graph
  SOURCES
    editing.cpp
    op_signatures.cpp
    tensor.cpp
  DEPENDS meshwright_support)
