add_library(fuzz_entry OBJECT entry.cpp)
add_library(fuzz_tokens OBJECT token_mutator.cpp)
# The mutator is not what is being tested.
target_compile_options(fuzz_tokens PRIVATE -fno-sanitize=all)
meshwright_library(fuzz_import MLIR SOURCES checked_import.cpp DEPENDS meshwright_import)

# Other builds only compile the targets, which keeps them in step with the code.
function(meshwright_fuzzer name)
  cmake_parse_arguments(arg "" "" "SOURCES;DEPENDS" ${ARGN})
  set(target fuzz-${name})
  if(MESHWRIGHT_LIBFUZZER)
    list(TRANSFORM arg_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/src/)
    add_executable(${target} ${name}.cpp ${arg_SOURCES})
    target_link_libraries(${target} PRIVATE fuzz_entry)
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${target})
  else()
    add_library(${target} OBJECT ${name}.cpp)
  endif()
  target_link_libraries(${target} PRIVATE ${arg_DEPENDS})
  meshwright_configure_target(${target} FALSE)
endfunction()

if(MESHWRIGHT_LIBFUZZER)
  add_custom_target(fuzzers)
endif()

meshwright_fuzzer(bytecode DEPENDS meshwright_fuzz_import)
meshwright_fuzzer(stablehlo DEPENDS meshwright_fuzz_import fuzz_tokens)
meshwright_fuzzer(hlo DEPENDS meshwright_fuzz_import fuzz_tokens)
meshwright_fuzzer(plan DEPENDS meshwright_fuzz_import meshwright_planner_hlo fuzz_tokens)
meshwright_fuzzer(pack DEPENDS meshwright_packing)

# These two name files, since their libraries would bring the kernels and the whole compiler.
get_target_property(array_sources meshwright_arrays SOURCES)
list(TRANSFORM array_sources PREPEND arrays/)
meshwright_fuzzer(arrays
  SOURCES ${array_sources} runtime/allocator.cpp runtime/fork.cpp runtime/host.cpp
          runtime/page_heap.cpp runtime/strided_copy.cpp runtime/thread_pool.cpp runtime/ticker.cpp
  DEPENDS meshwright_support meshwright_llvm Threads::Threads ZLIB::ZLIB)
meshwright_fuzzer(executable
  SOURCES codegen/host_target.cpp driver/container.cpp driver/native_section.cpp
  DEPENDS meshwright_ir ZLIB::ZLIB)

meshwright_fuzzer(graph_def DEPENDS meshwright_tensorflow_formats)
meshwright_fuzzer(checkpoint DEPENDS meshwright_tensorflow_formats)
