// Scrubs what TensorFlow's files hold.
#pragma once

#include "tensorflow/formats/checkpoint.h"
#include "tensorflow/model/model.h"
#include "weights/scrubber.h"

namespace meshwright {

/// Replaces tensors among the attributes of the graph's nodes, and of its functions'.
void scrubGraph(tf::Module& module, Scrubber& scrubber);

void scrubModel(tf::Model& model, Scrubber& scrubber);

Result<tf::Checkpoint::Files> scrubCheckpoint(const tf::Checkpoint& checkpoint, Scrubber& scrubber);

}  // namespace meshwright
