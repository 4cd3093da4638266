meshwright_unit_test(tensorflow_clustering
  SOURCES
    candidates_test.cpp clone_constants_test.cpp deadness_test.cpp decluster_test.cpp
    devices_test.cpp dynamism_test.cpp encapsulate_test.cpp graph_builder.cpp handles_test.cpp
    host_constants_test.cpp inline_calls_test.cpp marking_test.cpp random_graphs_test.cpp
    report_test.cpp resource_order_test.cpp scoping_test.cpp size_limits_test.cpp
  DEPENDS meshwright_tensorflow_clustering)
