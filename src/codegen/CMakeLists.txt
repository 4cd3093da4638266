meshwright_library(codegen MLIR
  SOURCES accumulators.cpp communications.cpp control_flow.cpp element_graph.cpp element_lowering.cpp
          external_calls.cpp generate.cpp
          graph_emitter.cpp host_target.cpp index.cpp jit.cpp loop_emission.cpp nest.cpp
          nest_emitter.cpp nest_plan.cpp nest_probe.cpp object_code.cpp schedule_builder.cpp
          kernel_pool.cpp shape_free.cpp stage_functions.cpp step_notes.cpp vector_memory.cpp
  DEPENDS meshwright_element meshwright_memory)
