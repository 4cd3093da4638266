add_executable(meshwright-opt meshwright_opt.cpp)
target_link_libraries(meshwright-opt PRIVATE meshwright_driver)
meshwright_configure_target(meshwright-opt TRUE)

add_executable(meshwright_command
  check.cpp child_processes.cpp command_line.cpp compile.cpp explain.cpp inputs.cpp main.cpp outputs.cpp
  pack.cpp plan.cpp program_file.cpp progress.cpp run.cpp)
target_link_libraries(meshwright_command PRIVATE
  meshwright_arrays meshwright_planner_hlo meshwright_explain meshwright_standalone meshwright_verify)
target_sources(meshwright_command PRIVATE cluster.cpp)
target_link_libraries(meshwright_command PRIVATE
  meshwright_tensorflow_clustering meshwright_tensorflow_formats)
meshwright_configure_target(meshwright_command FALSE)
set_target_properties(meshwright_command PROPERTIES
  OUTPUT_NAME meshwright INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS meshwright_command COMPONENT command)
