// The sorted table that a checkpoint's index is, in LevelDB's layout: blocks of keys and values,
// a block that locates them, and a footer that locates that.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace meshwright::tf {

/// The values point into `file`. Throws `protobuf::Malformed`.
std::map<std::string, std::string_view> readSortedTable(std::string_view file);
std::string writeSortedTable(const std::map<std::string, std::string>& entries);

}  // namespace meshwright::tf
