meshwright_unit_test(export MLIR
  SOURCES round_trip_test.cpp
  DEPENDS meshwright_export meshwright_testing)

add_executable(export-random-programs export_random_programs.cpp)
target_link_libraries(export-random-programs PRIVATE meshwright_export meshwright_testing)
meshwright_configure_target(export-random-programs TRUE)
