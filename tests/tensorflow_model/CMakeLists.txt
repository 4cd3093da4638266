meshwright_unit_test(tensorflow_model
  SOURCES model_test.cpp
  DEPENDS meshwright_tensorflow_model)
