// Puts the ops on each resource in one order, and orders nothing else.
//
// Resources that one op touches form a chain. Within a chain, control edges are added until every
// write is ordered against every other op, so that an update stays atomic once it is decomposed.
// Where the graph leaves a read and a write unordered, the read goes first. In a loop's body, each
// chain is what one iteration hands to the next: promotion carries it as values of its own, in
// place of TensorFlow's barrier at the end of the iteration, so independent updates do not wait for
// each other.
#pragma once

#include <string>
#include <vector>

#include "support/status.h"
#include "tensorflow/passes/resource_aliases.h"

namespace meshwright::tf {

struct ResourceChain {
  struct Key {
    Resource resource;
    /// Empty for any device. Only a packed argument, which has `_composite_device`, has a copy on
    /// each device, and those proceed independently.
    std::string device;

    auto operator<=>(const Key&) const = default;
  };

  std::vector<Key> keys;
  std::vector<NodeId> nodes;
};

/// Gives the chains, by their first keys. An unknown effect is an error, and changes nothing.
Result<std::vector<ResourceChain>> orderResources(Function& function,
                                                  const FunctionResources& resources);

}  // namespace meshwright::tf
