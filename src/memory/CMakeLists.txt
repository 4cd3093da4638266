meshwright_library(packing
  SOURCES packing.cpp packing_search.cpp packing_skyline.cpp packing_table.cpp
  DEPENDS meshwright_support)

meshwright_library(memory MLIR
  SOURCES alternate_buffers.cpp annotate_buffers.cpp buffer_plan.cpp coalescing.cpp liveness.cpp
          order_updates.cpp scratch_layout.cpp
  DEPENDS meshwright_packing meshwright_fuse)
