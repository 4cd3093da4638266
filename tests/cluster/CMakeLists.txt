meshwright_unit_test(cluster MLIR
  SOURCES clustering_test.cpp contracting_dag_test.cpp ordered_dag_test.cpp
  DEPENDS meshwright_cluster)
