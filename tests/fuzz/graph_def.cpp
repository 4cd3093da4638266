// The graph files of TensorFlow. What is read must also survive being written and read again.
#include "tensorflow/formats/graph_def.h"

#include "target.h"
#include "tensorflow/formats/object_graph.h"
#include "tensorflow/formats/stored_variables.h"

bool meshwright::fuzzOne(std::string_view input) {
  Result<tf::MetaGraph> graph = tf::readMetaGraph(input, "input");
  if (!graph.ok()) {
    expect(graph.status().message().starts_with("input: "), "the file's name");
    return true;
  }
  const tf::SavedModel model = {"input", *std::move(graph)};
  for (const Status& status :
       {tf::storedVariablesOf(model).status(), tf::savedFunctionsOf(model).status()}) {
    expect(status.ok() || status.message().starts_with("input: "), "the file's name");
  }
  const tf::Module& module = model.graph.module;
  const Result<std::string> written = tf::writeGraphDef(module, model.graph.ops);
  expect(written.ok(), "to write what was read");
  tf::OpSignatures ops = model.graph.ops;
  const Result<tf::Module> again =
      tf::readGraphDef(*written, "written", ops, [](const std::string&) { return std::string(); });
  expect(again.ok() && again->graph.nodes.size() == module.graph.nodes.size() &&
             again->library.size() == module.library.size(),
         "to read back what was written");
  return true;
}
