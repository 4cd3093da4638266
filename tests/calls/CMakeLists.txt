# jaxlib ships the specification of the interface that src/runtime/calls/ffi_abi.h declares.
file(GLOB jaxlib_includes
     ${PROJECT_SOURCE_DIR}/.venv/lib/python3*/site-packages/jaxlib/include
     $ENV{CONDA_PREFIX}/lib/python3*/site-packages/jaxlib/include)
find_path(JAXLIB_INCLUDE_DIR xla/ffi/api/ffi.h HINTS ${jaxlib_includes})
if(NOT JAXLIB_INCLUDE_DIR)
  return()
endif()

# The handlers are built as a user's would be. tests/python/test_ffi.py loads them.
add_library(ffi_handlers MODULE handlers.cpp)
target_compile_features(ffi_handlers PRIVATE cxx_std_20)
target_include_directories(ffi_handlers SYSTEM PRIVATE ${JAXLIB_INCLUDE_DIR})
set_target_properties(ffi_handlers PROPERTIES
  CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python)

meshwright_unit_test(calls SOURCES ffi_abi_test.cpp task_threads_test.cpp DEPENDS meshwright_runtime)
target_include_directories(calls_test SYSTEM PRIVATE ${JAXLIB_INCLUDE_DIR})
