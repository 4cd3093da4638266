// GraphDef files. What the model of graph.h has no place for is kept, and written back.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "support/status.h"
#include "tensorflow/graph/graph.h"
#include "tensorflow/graph/op_signatures.h"

namespace meshwright::tf {

/// Reads a GraphDef, or the graph of a MetaGraphDef or of a `saved_model.pb`, binary or text. Nodes
/// keep their order. In a function the arguments come first and the results last, the latter with
/// `_RetVal` after their names. Errors start with `fileName`.
Result<Module> readGraphDef(std::string_view bytes, const std::string& fileName,
                            const OpSignatures& signatures = {});

/// Yields the encoded `OpDef` of an op, or nothing.
using OpDefLookup = std::function<std::string(const std::string& op)>;

/// Reads a binary GraphDef, first adding to `signatures` what `lookUp` says of each op in it.
Result<Module> readGraphDef(std::string_view bytes, const std::string& fileName,
                            OpSignatures& signatures, const OpDefLookup& lookUp);

/// The binary form. The names of a graph's nodes must differ. Fails if a function uses an output
/// that it has no name for, because a node was moved there whose op is not in `signatures`.
Result<std::string> writeGraphDef(const Module& module, const OpSignatures& signatures = {});

}  // namespace meshwright::tf
