find_package(GTest REQUIRED CONFIG)
meshwright_precompile(precompiled_tests DEPENDS GTest::gmock
                      HEADERS ${standard_headers} <gmock/gmock.h> <gtest/gtest.h>)

# Tests mirror `src`: each folder declares its own.
file(GLOB test_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(test_list ${test_lists})
  cmake_path(GET test_list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

find_program(LIT_PROGRAM lit HINTS ${PROJECT_SOURCE_DIR}/.venv/bin ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
add_test(NAME passes
  COMMAND ${LIT_PROGRAM} --succinct --verbose ${CMAKE_CURRENT_SOURCE_DIR}
          --param scratch=${CMAKE_CURRENT_BINARY_DIR}/lit
          --param tools=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}:${LLVM_TOOLS_BINARY_DIR})
