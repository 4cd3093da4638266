meshwright_library(pjrt
  SOURCES
    buffers.cpp
    build_options.cpp
    calls.cpp
    clients.cpp
    devices.cpp
    element_types.cpp
    errors.cpp
    events.cpp
    executables.cpp
    interrupts.cpp
    layouts.cpp
    loading.cpp
    origin.cpp
    processes.cpp
    several_meshes.cpp
    shardings.cpp
    topology.cpp
    weight_files.cpp
  DEPENDS meshwright_arrays meshwright_runtime ${CMAKE_DL_LIBS})
target_compile_definitions(meshwright_pjrt PRIVATE MESHWRIGHT_VERSION="${PROJECT_VERSION}")

# Python finds the library by this name on its module path, in a build folder as in a wheel.
add_library(meshwright_plugin MODULE analysis.cpp explain.cpp plugin.cpp profile.cpp)
meshwright_configure_target(meshwright_plugin FALSE)
target_link_libraries(meshwright_plugin PRIVATE meshwright_pjrt meshwright_explain meshwright_native_code)
# With LLVM's initialisers side by side, loading the library touches fewer of its pages.
target_link_options(meshwright_plugin PRIVATE
  "LINKER:-z,keep-text-section-prefix"
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(meshwright_plugin PROPERTIES
  PREFIX ""
  OUTPUT_NAME _meshwright_plugin
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS meshwright_plugin LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
