// What the compiler decided for a program, as plain data. docs/explain.md defines each figure.
//
// Kernels and collectives share one numbering of *steps*, which counts them in the order of the
// program and enters each loop and branch once. The memory timeline is indexed by it.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "layout/layout.h"
#include "support/source_line.h"

namespace meshwright {

struct Report {
  /// An argument, a result, or the values of one line that lie alike.
  struct Array {
    /// For intermediate values, the ops that make them.
    std::string name;
    Shape shape, shard;
    /// The names of the mesh axes that divide each dimension, major first.
    std::vector<std::vector<std::string>> layout;
    std::vector<std::string> unreduced;
    bool donated = false;
    SourceLine source;
    /// A position in `meshes`, or 0 if there are none.
    size_t mesh = 0;
    /// What `layout` and `unreduced` name.
    Layout placement;
  };

  /// When something runs.
  struct Occurrence {
    int64_t step = 0;
    /// In one run of the program. Absent inside a loop whose trip count is unknown.
    std::optional<int64_t> executions = 1;
    /// Whether it is in a branch, so that `executions` is only the most.
    bool conditional = false;
    /// Each mesh numbers its own steps.
    size_t mesh = 0;
  };

  struct Kernel : Occurrence {
    std::string kind;
    std::vector<std::string> ops;
    /// Those of one device, as are all shapes below.
    std::vector<Shape> inputs, results;
    std::vector<SourceLine> sources;
    /// The arithmetic of one execution, and what it must read and write at the least.
    int64_t operations = 0, bytes = 0;
  };

  struct Cause {
    SourceLine source;
    std::string reason;
    bool fallback = false;
  };

  struct Collective : Occurrence {
    bool isFallback() const { return std::ranges::any_of(causes, &Cause::fallback); }

    std::string kind;
    /// Empty unless it reduces.
    std::string combiner;
    std::vector<std::string> axes;
    int64_t groupSize = 1;
    std::vector<Shape> inputs, results;
    /// What the busiest device receives in one execution.
    int64_t bytes = 0;
    /// Whether it starts early, so that kernels run while it is under way.
    bool overlapped = false;
    std::vector<Cause> causes;
  };

  /// It occurs where it is received.
  struct Transfer : Occurrence {
    size_t from = 0, to = 0;
    Shape shape;
    std::vector<std::vector<std::string>> sentLayout, receivedLayout;
    /// What the busiest device receives in one execution.
    int64_t bytes = 0;
    Cause cause;
  };

  struct Buffer {
    /// `argument`, `result`, `constant` or `temporary`.
    std::string role;
    std::string name;
    Shape shape;
    SourceLine source;
  };

  /// That of each device.
  struct Memory {
    int64_t peakBytes() const {
      return argumentBytes + resultBytes + constantBytes + temporaryBytes + stagingBytes;
    }

    /// Results that take over donated arguments count as arguments.
    int64_t argumentBytes = 0, resultBytes = 0, constantBytes = 0, temporaryBytes = 0;
    /// For each step, the bytes of the temporary arrays that are live.
    std::vector<int64_t> timeline;
    /// Under a budget that the program exceeds: the RAM for transfers in flight, and the arguments,
    /// results and temporaries that are on file and so not counted above.
    int64_t stagingBytes = 0, filedBytes = 0, spillBytes = 0;
    /// What one run loads from files and stores to them, counting loops of unknown length once.
    int64_t loadedBytes = 0, storedBytes = 0;
    /// Like `timeline`, for the temporaries on file.
    std::vector<int64_t> spillTimeline;
    /// Of those that are live at the timeline's highest step, largest first.
    std::vector<Buffer> largestBuffers;
  };

  struct Part {
    Mesh mesh;
    Memory memory;
    /// Its sends and receives among its other steps.
    std::string order;
    /// The orders of those `stages` that it runs.
    std::vector<std::string> schedules;
  };

  /// Of a pipeline.
  struct Stage {
    size_t mesh = 0;
    /// That of its microbatches.
    std::string order;
  };

  int64_t devices() const;

  std::string name;
  /// With several meshes, this and `memory` are those of the one that needs most memory.
  Mesh mesh;
  /// Empty unless the program puts values on meshes.
  std::vector<Part> meshes;
  /// First to last, and pipeline after pipeline.
  std::vector<Stage> stages;
  std::vector<Transfer> transfers;
  std::vector<Array> arguments, results, values;
  std::vector<Kernel> kernels;
  std::vector<Collective> collectives;
  Memory memory;
};

}  // namespace meshwright
