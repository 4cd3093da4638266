meshwright_library(tensorflow_formats
  SOURCES
    checkpoint.cpp
    crc32c.cpp
    graph_file.cpp
    object_graph.cpp
    read_graph.cpp
    saved_model.cpp
    slices.cpp
    sorted_table.cpp
    stored_variables.cpp
    text_format.cpp
    text_scanner.cpp
    values.cpp
    write_graph.cpp
  DEPENDS meshwright_tensorflow_graph)
