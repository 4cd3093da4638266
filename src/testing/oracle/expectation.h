// What compiled code may return for a program, element by element.
//
// Compiled code may reorder sums, contract `a * b + c`, divide by multiplying, and be a few ULP off
// in its functions. So beside each element that the interpreter computes goes a bound on how far a
// correct one may lie from it. Most bounds are zero, which asks for the same bits: a sum of small
// integers is exact in any order. A few are infinite, as when two numbers are compared whose
// bounds overlap. Bounds come from the actual values, so they hold for any program, however shrunk.
#pragma once

#include "interpreter/interpreter.h"

namespace meshwright::testing {

struct Expectation {
  Literal value;
  /// The greatest distance allowed for each element. Empty if all are zero.
  std::vector<double> errors;
};

/// Fails if the function's loops run for too long, or if it has external calls or ops that involve
/// devices. Its element regions must round nothing, unless they are a single `add` or `mul`.
Result<std::vector<Expectation>> expectResults(FuncOp function, ArrayRef<Literal> arguments);

/// Describes the first wrong element and counts the others, if there is one. All NaNs are equal.
std::optional<std::string> findMismatch(const Expectation& expected, ArrayRef<std::byte> actual,
                                        mlir::MLIRContext& context);

}  // namespace meshwright::testing
