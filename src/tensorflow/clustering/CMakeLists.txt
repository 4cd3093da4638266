meshwright_library(tensorflow_clustering
  SOURCES
    auto_cluster.cpp candidates.cpp clone_constants.cpp compile_time.cpp deadness.cpp decluster.cpp
    devices.cpp dynamism.cpp encapsulate.cpp formulas.cpp handles.cpp host_constants.cpp
    inline_calls.cpp labels.cpp
    marking.cpp merge_rules.cpp op_kinds.cpp report.cpp resource_order.cpp scoping.cpp
    size_limits.cpp
  DEPENDS meshwright_cluster meshwright_tensorflow_lowering meshwright_tensorflow_passes)
