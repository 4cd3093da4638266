meshwright_library(fuse MLIR
  SOURCES attention_gradient.cpp attention_scores.cpp batch_loop_products.cpp
          contraction.cpp convolutions_as_dots.cpp decompose.cpp fuse_attention.cpp fuse_loops.cpp
          fusion_anatomy.cpp inlining.cpp integer_dots.cpp kernel_summary.cpp library_kernels.cpp
          lower_dots.cpp matmul_axes.cpp small_systems.cpp split_reductions.cpp split_scatters.cpp
          stack_loop_products.cpp stage_rows.cpp streamline_updates.cpp tile_stages.cpp views.cpp
  DEPENDS meshwright_cluster meshwright_runtime meshwright_simplify)
