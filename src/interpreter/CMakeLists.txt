meshwright_library(interpreter MLIR
  SOURCES
    attention.cpp
    collectives.cpp
    devices.cpp
    element.cpp
    element_region.cpp
    interpreter.cpp
    linear_algebra.cpp
    machine.cpp
    movement.cpp
    ordering.cpp
    pointwise.cpp
    reductions.cpp
    scalar_function.cpp
    shards.cpp
  DEPENDS meshwright_ir)
# The reference must round where the program says, on every processor.
target_compile_options(meshwright_interpreter PRIVATE -ffp-contract=off)
