cmake_minimum_required(VERSION 3.25)
project(Meshwright VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(MESHWRIGHT_BUILD_TESTS "Build the tests and benchmarks" ON)
set(MESHWRIGHT_SANITIZER "" CACHE STRING "Value of -fsanitize=, or empty for none")

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
include_directories(SYSTEM ${PROTOZERO_INCLUDE_DIR})
include(cmake/Toolchain.cmake)
include(cmake/Mlir.cmake)
include(cmake/PrecompiledHeaders.cmake)
include(cmake/Targets.cmake)

# In dependency order: a folder uses only those before it.
foreach(folder support layout runtime/kernels runtime ir import interpreter testing cluster simplify
               tensorflow/graph tensorflow/formats tensorflow/passes tensorflow/lowering
               tensorflow/clustering tensorflow/model export weights shard mesh fuse collectives memory budget planner
               codegen/element codegen driver tensorflow/plugin explain arrays pjrt
               api cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${folder}/CMakeLists.txt)
    add_subdirectory(src/${folder})
  endif()
endforeach()

if(SKBUILD)
  include(cmake/WheelLicenses.cmake)
endif()

if(MESHWRIGHT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
