// SavedModels: a graph, its named entry points, and what ties its variables to a checkpoint.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/status.h"
#include "tensorflow/formats/checkpoint.h"
#include "tensorflow/graph/graph.h"
#include "tensorflow/graph/op_signatures.h"

namespace meshwright::tf {

struct SignatureTensor {
  /// In the graph, as `node:index`. Empty for a sparse or ragged tensor.
  std::string tensorName;
  DataType type = DataType::Invalid;
  PartialShape shape;
};

struct Signature {
  std::map<std::string, SignatureTensor> inputs, outputs;
};

/// A graph with what is needed to run it. Only `module` is filled in for a bare GraphDef.
struct MetaGraph {
  /// With default attributes put back.
  Module module;
  OpSignatures ops;
  /// Without TensorFlow's own `__saved_model_init_op` and `__saved_model_train_op`.
  std::map<std::string, Signature> signatures;
  /// The node that restores the variables from a checkpoint, if any.
  std::string restoreNode;
  /// The encoded `SavedObjectGraph` of a model saved by TensorFlow 2.
  std::string objectGraph;
};

/// Reads a GraphDef, a MetaGraphDef, or from a SavedModel the graph tagged `serve`, or else the
/// first. Each may be binary or text. Errors start with `fileName`.
Result<MetaGraph> readMetaGraph(std::string_view bytes, const std::string& fileName);

/// The binary form of a file that `readMetaGraph` reads, with `module` in place of the graph that
/// it yields. A SavedModel loses its other graphs.
Result<std::string> replaceGraph(std::string_view bytes, const std::string& fileName,
                                 const Module& module, const OpSignatures& ops);

struct SavedModel {
  /// `saved_model.pb` or its like.
  std::string graphPath;
  MetaGraph graph;
  /// Absent if the model has no variables.
  std::optional<Checkpoint> checkpoint;

  /// The files that were read.
  std::vector<std::string> paths() const;
};

/// Whether `path` is a folder with a `saved_model.pb` or `saved_model.pbtxt`, or a file whose name
/// ends in `.pb`, `.pbtxt` or `.meta`.
bool isTensorFlowPath(const std::string& path);
/// Whether `contents` start as a graph file does.
bool startsLikeGraph(std::string_view contents);

/// Where the checkpoint of a graph file would be.
std::string checkpointPrefixOf(const std::string& graphPath);

/// `path` is a SavedModel's folder or its graph file; `PREFIX.meta` beside the checkpoint `PREFIX`;
/// or any GraphDef.
Result<SavedModel> readSavedModel(const std::string& path);
/// For a graph file that has been read already, since it may be a pipe.
Result<SavedModel> readSavedModel(const std::string& path, std::string_view contents);

}  // namespace meshwright::tf
