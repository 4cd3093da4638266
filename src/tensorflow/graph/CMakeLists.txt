meshwright_library(tensorflow_graph
  SOURCES
    tensor.cpp
  DEPENDS meshwright_support)
