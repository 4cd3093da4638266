meshwright_unit_test(tensorflow_formats
  SOURCES editing_test.cpp graph_def_test.cpp
  DEPENDS meshwright_tensorflow_formats)

add_executable(tensorflow-probe probe.cpp)
target_link_libraries(tensorflow-probe PRIVATE meshwright_tensorflow_formats)
meshwright_configure_target(tensorflow-probe FALSE)
