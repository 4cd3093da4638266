meshwright_library(tensorflow_graph
  SOURCES
    editing.cpp tensor.cpp
  DEPENDS meshwright_support)
