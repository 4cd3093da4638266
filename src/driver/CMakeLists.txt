meshwright_library(driver MLIR
  SOURCES boundary.cpp compile.cpp diagnostics.cpp dump_folder.cpp
    fingerprint.cpp mesh_parts.cpp pipeline.cpp self_check.cpp
          self_check_comparison.cpp
  DEPENDS meshwright_budget meshwright_codegen meshwright_collectives meshwright_import
          meshwright_mesh)

# Machine code that outlives the process. This is apart, since any change of source relinks it.
file(GLOB_RECURSE identified_files CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/src/*.cpp ${PROJECT_SOURCE_DIR}/src/*.h ${PROJECT_SOURCE_DIR}/src/*.td
  ${PROJECT_SOURCE_DIR}/src/CMakeLists.txt)
file(CONFIGURE OUTPUT identified_files.txt CONTENT "${identified_files}")
get_directory_property(highway_version DIRECTORY ../runtime/kernels DEFINITION hwy_VERSION)
add_custom_command(
  OUTPUT build_identity.cpp
  COMMAND ${CMAKE_COMMAND} "-DTOOLS=${LLVM_PACKAGE_VERSION} ${highway_version} ${CMAKE_CXX_FLAGS}"
          -DVERSION=${PROJECT_VERSION} -P ${PROJECT_SOURCE_DIR}/cmake/BuildIdentity.cmake
  DEPENDS ${identified_files} ${CMAKE_CURRENT_BINARY_DIR}/identified_files.txt
          ${PROJECT_SOURCE_DIR}/cmake/BuildIdentity.cmake
  VERBATIM)
meshwright_library(native_code MLIR
  SOURCES ${CMAKE_CURRENT_BINARY_DIR}/build_identity.cpp cache_folder.cpp native_section.cpp
          program_cache.cpp
  DEPENDS meshwright_driver)

# What the command line and the C++ API need beyond `compile`, and the JAX plugin does not.
meshwright_library(standalone MLIR
  SOURCES container.cpp portable_program.cpp program_runner.cpp recipe.cpp runner.cpp
          sharding_text.cpp tensorflow_frontend.cpp
  DEPENDS meshwright_native_code meshwright_runtime meshwright_tensorflow_model ZLIB::ZLIB)

meshwright_library(verify MLIR SOURCES verify.cpp DEPENDS meshwright_standalone meshwright_testing)
