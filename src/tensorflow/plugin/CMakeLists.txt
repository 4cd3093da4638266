meshwright_library(tensorflow_specialization MLIR
  SOURCES specialization.cpp
  DEPENDS meshwright_standalone meshwright_tensorflow_lowering)

meshwright_library(tensorflow_launch
  SOURCES
    c_api.cpp
    configuration.cpp
    dataflow.cpp
    guard.cpp
    launch_inputs.cpp
    launch_kernel.cpp
    launch_op.cpp
    ledger.cpp
    optimizer.cpp
    partition.cpp
    specialization_cache.cpp
    rewrite.cpp
  DEPENDS meshwright_tensorflow_clustering meshwright_tensorflow_formats
          meshwright_tensorflow_passes meshwright_tensorflow_specialization ${CMAKE_DL_LIBS})

# Python finds the library by this name on its module path, as it does the plugin for JAX.
add_library(meshwright_tensorflow_plugin MODULE entry_points.cpp)
meshwright_configure_target(meshwright_tensorflow_plugin FALSE)
target_link_libraries(meshwright_tensorflow_plugin PRIVATE meshwright_explain
                                                           meshwright_tensorflow_launch)
# TensorFlow exports an LLVM and an MLIR of its own, which ours must neither use nor replace.
target_link_options(meshwright_tensorflow_plugin PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(meshwright_tensorflow_plugin PROPERTIES
  PREFIX ""
  OUTPUT_NAME _meshwright_tensorflow
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS meshwright_tensorflow_plugin LIBRARY DESTINATION . COMPONENT python
        EXCLUDE_FROM_ALL)
