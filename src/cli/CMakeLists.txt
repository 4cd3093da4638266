add_executable(meshwright-opt meshwright_opt.cpp)
target_link_libraries(meshwright-opt PRIVATE meshwright_driver)
meshwright_configure_target(meshwright-opt TRUE)

add_executable(meshwright_command
  check.cpp child_processes.cpp cluster.cpp command_line.cpp compile.cpp explain.cpp export.cpp
  inputs.cpp main.cpp output_set.cpp outputs.cpp pack.cpp plan.cpp program_file.cpp progress.cpp
  quantize.cpp run.cpp scrub.cpp stablehlo_output.cpp weight_arguments.cpp)
target_link_libraries(meshwright_command PRIVATE
  meshwright_arrays meshwright_explain meshwright_export meshwright_planner_hlo meshwright_scrub
  meshwright_standalone meshwright_tensorflow_clustering meshwright_tensorflow_formats
  meshwright_verify meshwright_weights)
meshwright_configure_target(meshwright_command FALSE)
set_target_properties(meshwright_command PROPERTIES
  OUTPUT_NAME meshwright INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS meshwright_command COMPONENT command)
if(SKBUILD)
  install(TARGETS meshwright_command DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
