meshwright_library(cluster MLIR
  SOURCES block_graph.cpp clustering.cpp contracting_dag.cpp ordered_dag.cpp ranked_list.cpp
  DEPENDS meshwright_ir)
