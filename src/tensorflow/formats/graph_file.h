// The files that hold a graph: GraphDef, MetaGraphDef and SavedModel, each binary or text.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "support/binary.h"
#include "support/files.h"
#include "support/protobuf.h"

namespace meshwright::tf {

/// Its contents tell which kind a file is. Mistakes are thrown as `protobuf::Malformed`.
class GraphFile {
 public:
  /// `bytes` must outlive it.
  explicit GraphFile(std::string_view bytes);

  static bool isAtStartOf(std::string_view bytes);

  /// The MetaGraphDef tagged `serve`, or else the first. Empty if the file is a bare GraphDef.
  std::string_view metaGraph() const { return metaGraph_; }
  std::string_view graph() const { return graph_; }

  /// A binary file of the same kind, whose only graph is this one.
  std::string withGraph(std::string_view graph) const;

  std::string toText() const;

 private:
  std::string_view type_, metaGraph_, graph_;
  SharedBytes binary_;
};

/// Calls `read`, and turns what it throws about `bytes` into a failure that names the file.
template <typename Read>
Result<std::invoke_result_t<Read>> catchMalformed(const std::string& fileName,
                                                  std::string_view bytes, const Read& read) {
  try {
    return read();
  } catch (const protobuf::Malformed& error) {
    const uint64_t offset =
        reinterpret_cast<uintptr_t>(error.where.data()) - reinterpret_cast<uintptr_t>(bytes.data());
    return within(fileName, error.where.data() && offset <= bytes.size()
                                ? errorAtByte(offset, error.what())
                                : Status(StatusCode::InvalidArgument, error.what()));
  }
}

}  // namespace meshwright::tf
