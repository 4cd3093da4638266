meshwright_library(explain MLIR
  SOURCES collectives.cpp cost.cpp
          exchange_kind.cpp explain.cpp json.cpp kernels.cpp layouts.cpp memory.cpp
          phrases.cpp profile.cpp steps.cpp table.cpp text.cpp transfers.cpp vocabulary.cpp
  DEPENDS meshwright_driver)
