find_package(hwy 1.0.3 REQUIRED CONFIG)

meshwright_library(kernels
  SOURCES
    attention.cpp
    attention_blocks.cpp
    attention_gradient.cpp
    bf16_pairs.cpp
    combine.cpp
    convolution.cpp
    copy.cpp
    correlation.cpp
    correlation_plan.cpp
    correlation_task.cpp
    dot_tile.cpp
    fft.cpp
    fft_axis.cpp
    fft_bundles.cpp
    fft_lanes.cpp
    fft_tables.cpp
    int8_stream.cpp
    key_order.cpp
    key_search.cpp
    matmul.cpp
    matmul_rows.cpp
    peak.cpp
    product.cpp
    product_plan.cpp
    softmax_block.cpp
    sort.cpp
    substitution.cpp
    system_lanes.cpp
    tile.cpp
    top_k.cpp
    triangular.cpp
    window_tile.cpp
    winograd.cpp
    winograd_transforms.cpp
  DEPENDS meshwright_support hwy::hwy)

# Leaves AVX-512, AVX2 and the compiler's baseline on x86, and NEON on Arm.
target_compile_definitions(meshwright_kernels PRIVATE
  "HWY_DISABLED_TARGETS=((HWY_AVX3-1)|HWY_SSE4|HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
