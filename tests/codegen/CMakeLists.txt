meshwright_unit_test(codegen MLIR
  SOURCES communications_test.cpp index_test.cpp nest_plan_test.cpp
  DEPENDS meshwright_driver meshwright_runtime)
