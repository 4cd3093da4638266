# A wheel holds code of these libraries, so it carries their notices where the system has them.

foreach(package llvm-22-dev libhwy-dev libprotozero-dev libzstd-dev)
  install(FILES /usr/share/doc/${package}/copyright RENAME ${package}.txt OPTIONAL
          DESTINATION ${SKBUILD_METADATA_DIR}/licenses COMPONENT python)
endforeach()
