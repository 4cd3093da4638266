# Warnings, sanitizers and the compiler cache.

add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections -Wl,--as-needed)

if(MESHWRIGHT_SANITIZER)
  add_compile_options(-fsanitize=${MESHWRIGHT_SANITIZER} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -gline-tables-only)
  # Generated code has no type signature before its functions for this check to read.
  add_compile_options(-fno-sanitize=function)
  add_link_options(-fsanitize=${MESHWRIGHT_SANITIZER})
endif()

if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # A timestamp in a precompiled header would defeat the cache.
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
  # CMake would also name the header's source, by an absolute path that ccache does not rewrite.
  set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
endif()

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env
      CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 CCACHE_PCH_EXTSUM=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${CCACHE_PROGRAM})
endif()
