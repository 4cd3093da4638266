#include "tensorflow/formats/object_graph.h"

#include "tensorflow/formats/graph_file.h"
#include "tensorflow/formats/schema.h"

namespace meshwright::tf {
namespace {

using protobuf::bytesIn;
using protobuf::repeatedIn;
using schema::field;

/// The entry in which a checkpoint describes the same objects, under the same numbers.
constexpr std::string_view kCheckpointObjects = "_CHECKPOINTABLE_OBJECT_GRAPH";

class ObjectGraph {
 public:
  ObjectGraph(std::string_view saved, std::string_view checkpointed)
      : objects_(repeatedIn(saved, field("SavedObjectGraph", "nodes"))),
        checkpointed_(repeatedIn(checkpointed, field("TrackableObjectGraph", "nodes"))) {
    for (const auto entry : repeatedIn(saved, field("SavedObjectGraph", "concrete_functions"))) {
      traces_[bytesIn(entry, protobuf::kKey)] = bytesIn(entry, protobuf::kValue);
    }
  }

  std::map<std::string, SavedFunction> functionsOfRoot() const {
    std::map<std::string, SavedFunction> functions;
    for (const auto child : repeatedIn(object(0), field("SavedObject", "children"))) {
      const std::string name(bytesIn(child, field("ObjectReference", "local_name")));
      const std::vector<std::string_view> callees =
          calleesOf(object(protobuf::integerIn(child, field("ObjectReference", "node_id"))));
      for (size_t i = 0; i < callees.size(); ++i) {
        functions[callees.size() == 1 ? name : name + "/" + std::to_string(i)] = bind(callees[i]);
      }
    }
    return functions;
  }

 private:
  std::string_view object(uint64_t id) const {
    if (id < objects_.size()) return objects_[id];
    throw protobuf::Malformed("the object graph has no object " + std::to_string(id));
  }

  static std::vector<std::string_view> calleesOf(std::string_view object) {
    const auto bare = bytesIn(object, field("SavedObject", "bare_concrete_function"));
    return bare.empty()
               ? repeatedIn(bytesIn(object, field("SavedObject", "function")),
                            field("SavedFunction", "concrete_functions"))
               : repeatedIn(bare, field("SavedBareConcreteFunction", "concrete_function_name"));
  }

  SavedFunction bind(std::string_view callee) const {
    const auto trace = traces_.find(callee);
    if (trace == traces_.end()) {
      throw protobuf::Malformed("the object graph does not describe the function " + quote(callee));
    }
    SavedFunction function = {std::string(callee)};
    for (const protobuf::Field& each : protobuf::Fields(trace->second)) {
      if (each.number != field("SavedConcreteFunction", "bound_inputs")) continue;
      each.forEachNumber(protobuf::WireType::varint,
                         [&](uint64_t id) { function.captures.push_back(capture(id)); });
    }
    return function;
  }

  SavedFunction::Capture capture(uint64_t id) const {
    const std::string_view constant = bytesIn(object(id), field("SavedObject", "constant"));
    SavedFunction::Capture found;
    found.node = bytesIn(constant, field("SavedConstant", "operation"));
    if (id >= checkpointed_.size()) return found;
    for (const auto stored :
         repeatedIn(checkpointed_[id], field("TrackableObject", "attributes"))) {
      if (bytesIn(stored, field("SerializedTensor", "name")) != "VARIABLE_VALUE") continue;
      found.key = bytesIn(stored, field("SerializedTensor", "checkpoint_key"));
    }
    return found;
  }

  std::vector<std::string_view> objects_, checkpointed_;
  std::map<std::string_view, std::string_view> traces_;
};

}  // namespace

Result<std::map<std::string, SavedFunction>> savedFunctionsOf(const SavedModel& model) {
  if (model.graph.objectGraph.empty()) return std::map<std::string, SavedFunction>();
  std::string checkpointed;
  if (model.checkpoint && model.checkpoint->entries().contains(kCheckpointObjects)) {
    const Result<std::vector<std::string>> stored =
        model.checkpoint->readStrings(kCheckpointObjects);
    if (!stored.ok()) return stored.status();
    if (!stored->empty()) checkpointed = stored->front();
  }
  return catchMalformed(model.graphPath, {}, [&] {
    return ObjectGraph(model.graph.objectGraph, checkpointed).functionsOfRoot();
  });
}

}  // namespace meshwright::tf
