meshwright_unit_test(runtime
  SOURCES
    allocator_test.cpp
    core_shares_test.cpp
    device_test.cpp
    host_test.cpp
    loaded_team_test.cpp
    run_under_way_test.cpp
    spill_test.cpp
    strided_copy_test.cpp
    thread_pool_test.cpp
    transport_test.cpp
  DEPENDS meshwright_runtime)

add_subdirectory(${PROJECT_SOURCE_DIR}/benchmarks/transport benchmark)
