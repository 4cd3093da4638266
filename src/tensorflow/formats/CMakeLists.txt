meshwright_library(tensorflow_formats
  SOURCES
    graph_file.cpp
    read_graph.cpp
    text_format.cpp
    text_scanner.cpp
    values.cpp
    write_graph.cpp
  DEPENDS meshwright_tensorflow_graph)
