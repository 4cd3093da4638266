// The state that the nodes of a function, and of all that it calls, share while they are lowered.
#pragma once

#include "ir/builder.h"
#include "support/status.h"
#include "tensorflow/graph/graph.h"
#include "tensorflow/lowering/control_flow/list_facts.h"
#include "tensorflow/lowering/known_values.h"

namespace meshwright::tf {

using Values = SmallVector<Value, 2>;

class FunctionLowering {
 public:
  FunctionLowering(const Library& library, mlir::OpBuilder& builder)
      : library_(library), builder_(builder) {}

  const Library& library() const { return library_; }
  mlir::OpBuilder& builder() { return builder_; }
  KnownValues& known() { return known_; }

  /// Builds the ops of `function` at the builder's place, and gives its results. They mean nothing
  /// unless `ok()`.
  Values lowerBody(const Function& function, ValueRange arguments);

  bool ok() const { return status_.ok(); }
  const Status& status() const { return status_; }
  /// Only the first failure is kept.
  void fail(StatusCode code, std::string message);
  /// Forgets the failure, if any, and returns it.
  Status takeStatus() { return std::exchange(status_, {}); }

  /// The `i32` scalar that numbers the first fault met so far, or null if faults are not detected.
  /// A rule that builds regions carries it into and out of them.
  Value fault;
  /// The message of each fault; see `Lowered::faults`.
  std::vector<std::string> faultMessages;
  ListTable lists;

 private:
  Values lowerNode(const Node& node, ArrayRef<Value> inputs);

  const Library& library_;
  mlir::OpBuilder& builder_;
  KnownValues known_;
  Status status_;
  int callDepth_ = 0;
  int64_t loweredNodes_ = 0;
};

}  // namespace meshwright::tf
