# The two kinds of target that folders declare. `MLIR` gives one MLIR and its precompiled headers.

# A third argument names the precompiled headers of a target without MLIR.
function(meshwright_configure_target target uses_mlir)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(${target} SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/src)
  if(uses_mlir)
    target_link_libraries(${target} PUBLIC meshwright_mlir)
    meshwright_use_precompiled(${target} precompiled)
  elseif(ARGN)
    meshwright_use_precompiled(${target} ${ARGN})
  else()
    meshwright_use_precompiled(${target} precompiled_standard)
  endif()
endfunction()

# meshwright_library(<name> [MLIR] SOURCES ... [DEPENDS ...]) declares `meshwright_<name>`.
function(meshwright_library name)
  cmake_parse_arguments(arg "MLIR" "" "SOURCES;DEPENDS" ${ARGN})
  add_library(meshwright_${name} STATIC ${arg_SOURCES})
  target_link_libraries(meshwright_${name} PUBLIC ${arg_DEPENDS})
  meshwright_configure_target(meshwright_${name} ${arg_MLIR})
endfunction()

# meshwright_unit_test(<name> [MLIR] SOURCES ... DEPENDS ...) declares the test `<name>_test`.
function(meshwright_unit_test name)
  cmake_parse_arguments(arg "MLIR" "" "SOURCES;DEPENDS" ${ARGN})
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${arg_DEPENDS} GTest::gmock GTest::gtest_main)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR})
  meshwright_configure_target(${name}_test ${arg_MLIR} precompiled_tests)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()
