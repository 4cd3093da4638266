meshwright_library(tensorflow_passes
  SOURCES
    calls.cpp
    decompose_lists.cpp
    decompose_stacks.cpp
    decompose_updates.cpp
    frames.cpp
    list_ops.cpp
    node_expansion.cpp
    order_resources.cpp
    outline.cpp
    policies.cpp
    prepare.cpp
    promote_variables.cpp
    resource_aliases.cpp
    resource_effects.cpp
    verify_calls.cpp
  DEPENDS meshwright_tensorflow_graph)
