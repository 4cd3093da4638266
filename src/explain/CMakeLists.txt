meshwright_library(explain MLIR
  SOURCES collectives.cpp cost.cpp exchange_kind.cpp explain.cpp html/layout_section.cpp
          html/markup.cpp html/memory_section.cpp html/page.cpp html/schedule_section.cpp
          html/style.cpp json.cpp kernels.cpp layouts.cpp memory.cpp phrases.cpp profile.cpp
          report_phrases.cpp steps.cpp table.cpp text.cpp transfers.cpp vocabulary.cpp
  DEPENDS meshwright_driver)
