// The subcommands. Each has a file of its own, and `main.cpp` lists them.
#pragma once

#include "cli/command_line.h"

namespace meshwright::cli {

Command runCommand();
Command checkCommand();
Command compileCommand();
Command planCommand();
Command packCommand();
Command explainCommand();
Command clusterCommand();
Command exportCommand();
Command quantizeCommand();
Command scrubCommand();

}  // namespace meshwright::cli
