// The table of lowerings. Each family of ops keeps its part beside its rules.
#pragma once

#include "tensorflow/lowering/node_lowering.h"

namespace meshwright::tf {

/// A set of kinds of element.
enum Types : uint8_t {
  kBooleans = 1,
  kIntegers = 2,
  kFloats = 4,
  kComplex = 8,
  kReals = kIntegers | kFloats,
  kInexact = kFloats | kComplex,
  kNumbers = kReals | kComplex,
  kOrdered = kBooleans | kReals,
  kAnyType = kBooleans | kNumbers,
};

struct Rule {
  std::string_view op;
  Values (*lower)(NodeLowering&);
  /// A letter for each input, checked before `lower` is called. A `*` repeats the letter before it
  /// any number of times, and several repeat equally often.
  ///
  ///   T  a tensor of one of `types`, the same for every T
  ///   t  any tensor
  ///   i  a tensor of integers
  ///   b  a tensor of booleans
  ///   k  a tensor whose elements are needed at compile time
  ///   s  a tensor of which only the shape is used
  ///   -  anything; it is not lowered, and is null
  std::string_view inputs;
  Types types = kAnyType;
};

/// Null if the op has no lowering.
const Rule* findRule(std::string_view op);

/// Calls, If, Case and While.
ArrayRef<Rule> controlFlowRules();
ArrayRef<Rule> listRules();

}  // namespace meshwright::tf
