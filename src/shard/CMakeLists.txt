meshwright_library(shard MLIR
  SOURCES cost.cpp external_calls.cpp holding.cpp layout_graph.cpp lookups.cpp partition.cpp
          positions.cpp propagate.cpp
          reasons.cpp reductions.cpp refine.cpp relayout.cpp rule.cpp shifts.cpp sources.cpp
          splits.cpp spread.cpp transforms.cpp untie.cpp windows.cpp
  DEPENDS meshwright_simplify)
