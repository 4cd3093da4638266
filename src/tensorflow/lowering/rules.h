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
  /// Says why a node's attributes cannot be compiled, if they cannot.
  std::optional<std::string> (*refusal)(const Node&) = nullptr;

  /// `inputs` without stars, for a node that has `count` of them. Absent if it cannot.
  std::optional<std::string> lettersFor(size_t count) const;
  bool takes(ElementType element) const;
};

/// Null if the op has no lowering.
const Rule* findRule(std::string_view op);

ArrayRef<Rule> activationRules();
ArrayRef<Rule> batchNormRules();
ArrayRef<Rule> binaryRules();
ArrayRef<Rule> contractionRules();
ArrayRef<Rule> convolutionRules();
ArrayRef<Rule> fusedRules();
ArrayRef<Rule> gatherRules();
ArrayRef<Rule> matrixRules();
ArrayRef<Rule> movementRules();
ArrayRef<Rule> optimizerRules();
ArrayRef<Rule> paddingRules();
ArrayRef<Rule> poolingRules();
ArrayRef<Rule> randomRules();
ArrayRef<Rule> reductionRules();
ArrayRef<Rule> resizeRules();
ArrayRef<Rule> scatterRules();
ArrayRef<Rule> shapeRules();
ArrayRef<Rule> sliceRules();
ArrayRef<Rule> softmaxRules();
ArrayRef<Rule> spectralRules();
ArrayRef<Rule> structureRules();
ArrayRef<Rule> unaryRules();
/// Calls, If, Case and While.
ArrayRef<Rule> controlFlowRules();
ArrayRef<Rule> listRules();

}  // namespace meshwright::tf
