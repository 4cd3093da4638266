# For Linux systems other than Debian:
#
#   conda env create -f environment.yml
#   conda activate meshwright
#   make demo
name: meshwright
channels:
  - conda-forge
  - nodefaults
dependencies:
  - ccache
  - clang-tools=22
  - clangxx=22
  - cmake>=3.25
  - gmock
  - gtest
  - libhwy
  - libxml2-devel
  - lld=22
  - llvm-tools=22
  - llvmdev=22
  - make
  - mlir=22
  - ninja
  - openmpi
  - protozero
  - python=3.12
  - zlib
  - zstd
