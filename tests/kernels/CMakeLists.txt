meshwright_unit_test(kernels
  SOURCES
    attention_test.cpp
    convolution_test.cpp
    fft_test.cpp
    matmul_test.cpp
    sort_test.cpp
    top_k_test.cpp
    triangular_test.cpp
  DEPENDS meshwright_kernels)

add_subdirectory(${PROJECT_SOURCE_DIR}/benchmarks/kernels benchmark)
