meshwright_tablegen(dialect.h.inc dialect.td -gen-dialect-decls)
meshwright_tablegen(dialect.cpp.inc dialect.td -gen-dialect-defs)
meshwright_tablegen(enums.h.inc dialect.td -gen-enum-decls)
meshwright_tablegen(enums.cpp.inc dialect.td -gen-enum-defs)
meshwright_tablegen(interfaces.h.inc dialect.td -gen-op-interface-decls)
meshwright_tablegen(interfaces.cpp.inc dialect.td -gen-op-interface-defs)
meshwright_tablegen(ops.h.inc ops.td -gen-op-decls)
meshwright_tablegen(ops.cpp.inc ops.td -gen-op-defs)
meshwright_tablegen(device_attributes.h.inc device_ops.td -gen-attrdef-decls -attrdefs-dialect=mw)
meshwright_tablegen(device_attributes.cpp.inc device_ops.td -gen-attrdef-defs -attrdefs-dialect=mw)
meshwright_tablegen(device_ops.h.inc device_ops.td -gen-op-decls)
meshwright_tablegen(device_ops.cpp.inc device_ops.td -gen-op-defs)
meshwright_tablegen(attention_op.h.inc attention_op.td -gen-op-decls)
meshwright_tablegen(attention_op.cpp.inc attention_op.td -gen-op-defs)
meshwright_tablegen(external_call_op.h.inc external_call_op.td -gen-op-decls)
meshwright_tablegen(external_call_op.cpp.inc external_call_op.td -gen-op-defs)
meshwright_tablegen(transfer_ops.h.inc transfer_ops.td -gen-op-decls)
meshwright_tablegen(transfer_ops.cpp.inc transfer_ops.td -gen-op-defs)

meshwright_library(ir MLIR
  SOURCES attention_op.cpp builder.cpp causes.cpp device_ops.cpp device_verifiers.cpp dialect.cpp
          index_space.cpp op_index_spaces.cpp ops.cpp source_place.cpp transfer_ops.cpp types.cpp
          verifiers.cpp attention_op.h.inc attention_op.cpp.inc
          external_call_op.cpp external_call_op.h.inc external_call_op.cpp.inc
          device_attributes.h.inc device_attributes.cpp.inc device_ops.h.inc device_ops.cpp.inc
          dialect.h.inc dialect.cpp.inc enums.h.inc enums.cpp.inc interfaces.h.inc
          interfaces.cpp.inc ops.h.inc ops.cpp.inc transfer_ops.h.inc transfer_ops.cpp.inc
  DEPENDS meshwright_layout)
