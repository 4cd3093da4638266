# Most of the time that a file takes to compile goes on other projects' headers. Each target uses
# one of these sets of them.

# meshwright_precompile(<name> HEADERS ... [DEPENDS ...]) declares `meshwright_<name>`.
function(meshwright_precompile name)
  cmake_parse_arguments(arg "" "" "HEADERS;DEPENDS" ${ARGN})
  set(target meshwright_${name})
  add_library(${target} OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
  target_link_libraries(${target} PRIVATE Threads::Threads ${arg_DEPENDS})
  target_precompile_headers(${target} PRIVATE ${arg_HEADERS})

  # A precompiled header records the folder that it was built in, so each build folder makes its
  # own. In its place ccache hashes a summary, which lets clones share the files that use it.
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "")
  file(TIMESTAMP ${LLVM_LIBRARY_DIR}/libMLIRIR.a mlir_date UTC)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/cmake_pch.hxx.pch.sum
       "${arg_HEADERS} ${LLVM_PACKAGE_VERSION} ${mlir_date}${GTest_VERSION}")
endfunction()

function(meshwright_use_precompiled target name)
  target_precompile_headers(${target} REUSE_FROM meshwright_${name})
  # The flags must be the header's. Executables would otherwise get -fPIE.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC)
  target_link_libraries(${target} PRIVATE Threads::Threads)
endfunction()

file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")

set(standard_headers
  <algorithm> <atomic> <chrono> <cmath> <condition_variable> <deque> <functional> <map> <memory>
  <mutex> <numeric> <optional> <set> <span> <string> <thread> <unordered_map> <variant> <vector>)
meshwright_precompile(precompiled_standard HEADERS ${standard_headers})

meshwright_precompile(precompiled DEPENDS meshwright_mlir HEADERS
  <algorithm> <functional> <map> <memory> <numeric> <optional> <span> <string> <variant> <vector>
  <llvm/ADT/SetVector.h> <llvm/ADT/TypeSwitch.h> <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>
  <mlir/Bytecode/BytecodeOpInterface.h> <mlir/Dialect/Func/IR/FuncOps.h> <mlir/IR/Builders.h>
  <mlir/IR/BuiltinOps.h> <mlir/IR/BuiltinTypes.h> <mlir/IR/IRMapping.h>
  <mlir/IR/OpImplementation.h> <mlir/IR/PatternMatch.h> <mlir/Interfaces/SideEffectInterfaces.h>
  <mlir/Pass/Pass.h> <mlir/Pass/PassManager.h>)
