meshwright_library(export MLIR
  SOURCES bytecode_tables.cpp bytecode_writer.cpp counterparts.cpp export.cpp restriction.cpp
          text_writer.cpp
  DEPENDS meshwright_import meshwright_simplify)
