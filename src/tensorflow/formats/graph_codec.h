// What the readers and the writer of GraphDefs share.
#pragma once

#include <string_view>

#include "tensorflow/graph/graph.h"
#include "tensorflow/graph/op_signatures.h"

namespace meshwright::tf {

/// Follows the name of a function's result in the name of its node.
inline constexpr std::string_view kResultSuffix = "_RetVal";
/// An attribute of an `_Arg` or `_Retval` node: the other fields of its `ArgDef`, encoded.
inline constexpr char kArgDefFields[] = "_arg_def_fields";
/// An attribute of an `_Arg` node, which arguments that are the same resource have in common.
inline constexpr char kResourceId[] = "_resource_arg_unique_id";

/// Throws `protobuf::Malformed`.
Module decodeGraph(std::string_view graphDef, OpSignatures signatures);
/// Those that a MetaGraphDef lists, besides `signatures`. Throws `protobuf::Malformed`.
OpSignatures withOpsOf(std::string_view metaGraph, OpSignatures signatures);

}  // namespace meshwright::tf
