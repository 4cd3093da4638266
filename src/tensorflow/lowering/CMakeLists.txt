meshwright_library(tensorflow_lowering MLIR
  SOURCES
    control_flow/branches.cpp
    control_flow/list.cpp
    control_flow/list_rules.cpp
    control_flow/loops.cpp
    control_flow/regions.cpp
    control_flow/trip_count.cpp
    function_lowering.cpp
    input_uses.cpp
    known_values.cpp
    lower.cpp
    node_lowering.cpp
    ops/activations.cpp
    ops/axes.cpp
    ops/batch_norm.cpp
    ops/binary.cpp
    ops/contractions.cpp
    ops/convolutions.cpp
    ops/fused.cpp
    ops/gathers.cpp
    ops/indexing.cpp
    ops/matrices.cpp
    ops/movement.cpp
    ops/optimizers.cpp
    ops/padding.cpp
    ops/pooling.cpp
    ops/random.cpp
    ops/reductions.cpp
    ops/resize.cpp
    ops/scatters.cpp
    ops/shapes.cpp
    ops/slices.cpp
    ops/softmax.cpp
    ops/spectral.cpp
    ops/structure.cpp
    ops/unary.cpp
    ops/windows.cpp
    rules.cpp
    schedule.cpp
    support.cpp
  DEPENDS meshwright_import meshwright_simplify meshwright_tensorflow_passes)
# Resizing must round its positions as TensorFlow does, on every processor.
set_source_files_properties(ops/resize.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
