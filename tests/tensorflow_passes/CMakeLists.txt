meshwright_unit_test(tensorflow_passes
  SOURCES
    decompose_lists_test.cpp
    decompose_stacks_test.cpp
    decompose_updates_test.cpp
    frames_test.cpp
    function_builder.cpp
    order_resources_test.cpp
    outline_test.cpp
    policies_test.cpp
    promote_variables_test.cpp
    rebuild_control_flow_test.cpp
    resource_aliases_test.cpp
    resource_effects_test.cpp
    verify_calls_test.cpp
    verify_topology_test.cpp
  DEPENDS meshwright_tensorflow_passes)
