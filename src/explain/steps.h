// What a device does, in order, and how often.
#pragma once

#include "explain/report.h"
#include "memory/buffer_plan.h"

namespace meshwright::explanation {

struct PlannedStep {
  Operation* op;
  /// Whether this is not the op itself, but the copies that precede it.
  bool copies;
  Report::Occurrence when;
};

std::vector<PlannedStep> stepsOf(FuncOp function, const BufferPlan& plan);

}  // namespace meshwright::explanation
