meshwright_unit_test(tensorflow_plugin
  SOURCES specialization_cache_test.cpp
  DEPENDS meshwright_tensorflow_launch)

# To use headers that are not found, set TENSORFLOW_INCLUDE_DIR to their `tensorflow/include` folder.
file(GLOB tensorflow_includes
     ${PROJECT_SOURCE_DIR}/.venv/lib/python3*/site-packages/tensorflow/include
     $ENV{CONDA_PREFIX}/lib/python3*/site-packages/tensorflow/include)
find_path(TENSORFLOW_INCLUDE_DIR tensorflow/c/kernels.h HINTS ${tensorflow_includes})
if(TENSORFLOW_INCLUDE_DIR)
  target_sources(tensorflow_plugin_test PRIVATE c_api_test.cpp)
  target_include_directories(tensorflow_plugin_test SYSTEM PRIVATE ${TENSORFLOW_INCLUDE_DIR})
endif()
