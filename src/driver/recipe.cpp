#include "driver/recipe.h"

#include "driver/tensorflow_frontend.h"
#include "support/binary.h"
#include "tensorflow/model/model.h"

namespace meshwright {

Result<Recipe> Recipe::from(std::string_view contents, CompileOptions options,
                            ShardingText sharding) {
  options.frontend = tensorFlowFrontendFor(contents);
  if (!isContainer(contents)) return Recipe{contents, std::move(options), std::move(sharding)};
  Result<Container> saved = parseContainer(contents);
  if (!saved.ok()) return saved.status();
  options.frontend = tensorFlowFrontendFor(saved->source);
  options.fileName = saved->sourceName;
  if (options.argumentShapes.empty()) options.argumentShapes = saved->argumentShapes;
  if (sharding.mesh.empty()) sharding.mesh = saved->sharding.mesh;
  if (sharding.layouts.empty()) sharding.layouts = saved->sharding.layouts;
  return Recipe{saved->source, std::move(options), std::move(sharding), *std::move(saved)};
}

Result<CompileOptions> Recipe::resolve() const {
  Result<LayoutRequests> layouts = readSharding(sharding, source, options);
  if (!layouts.ok()) return layouts.status();
  CompileOptions resolved = options;
  resolved.layouts = *std::move(layouts);
  return resolved;
}

Result<Recipe::Names> Recipe::names() const {
  if (!tf::isEncodedModel(source)) return Names();
  const Result<tf::Model> model = tf::decodeInterface(source);
  if (!model.ok()) return model.status();
  Names names = {.results = model->outputs};
  for (const tf::Model::Input& input : model->inputs) names.arguments.push_back(input.name);
  return names;
}

Status inFile(const std::string& fileName, const Status& failure) {
  // The place may be a line of the Python or the source that this file was made from.
  return failure.message().starts_with(fileName + ":") ? failure : within(fileName, failure);
}

}  // namespace meshwright
