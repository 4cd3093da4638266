#include <array>
#include <csignal>
#include <iomanip>
#include <iostream>

#include <fcntl.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/Compiler.h>
#include <unistd.h>

#include "cli/commands.h"
#include "driver/build_identity.h"
#include "support/binary.h"
#include "support/catch_all.h"

namespace meshwright::cli {
namespace {

void reportCrash(int) {
  constexpr std::string_view kMessage =
      "\nerror: Meshwright crashed, which is a bug in it. Please report it with this command and "
      "its files.\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(1);
}

void handleSignals() {
  // The write that raises either of these fails too, and that is reported.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // A sanitizer has more to say about a crash.
  if (LLVM_ADDRESS_SANITIZER_BUILD || LLVM_THREAD_SANITIZER_BUILD) return;
  static std::array<char, 1 << 16> spareStack;
  const stack_t stack = {.ss_sp = spareStack.data(), .ss_size = spareStack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_handler = reportCrash;
  action.sa_flags = SA_ONSTACK;
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    sigaction(fault, &action, nullptr);
  }
}

/// An output would otherwise take the number of a closed stream, and get its messages.
void reserveStandardStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

void printOverview(std::span<const Command> commands, std::ostream& out) {
  out << "Usage: meshwright COMMAND [ARGUMENTS]\n\n"
         "Compiles tensor programs (StableHLO or HLO) to native code, and runs them.\n\n"
         "Commands:\n";
  for (const Command& command : commands) {
    out << "  " << std::left << std::setw(10) << command.name << command.summary << "\n";
  }
  out << "\n'meshwright COMMAND --help' tells more, and 'meshwright --version' the version.\n";
}

Status dispatch(std::vector<std::string> words) {
  const std::array commands = {
      runCommand(),     checkCommand(),   compileCommand(), planCommand(),     packCommand(),
      explainCommand(), clusterCommand(), exportCommand(),  quantizeCommand(), scrubCommand()};
  if (words.empty()) {
    printOverview(commands, std::cerr);
    return {StatusCode::InvalidArgument, ""};
  }
  if (words[0] == "--version") {
    std::cout << "meshwright " << releaseVersion() << " (build " << buildIdentity() << ", LLVM "
              << LLVM_VERSION_STRING << ")\n";
    return {};
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    if (words.size() == 1) {
      printOverview(commands, std::cout);
      return {};
    }
    words = {words[1], "--help"};
  }

  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (names.emplace_back(command.name) != words[0]) continue;
    const Result<Invocation> invocation = parseInvocation(command, std::span(words).subspan(1));
    if (!invocation.ok()) return invocation.status();
    if (!invocation->wantsHelp) return command.run(*invocation);
    std::cout << helpFor(command);
    return {};
  }
  return {StatusCode::InvalidArgument, "there is no command " + quote(words[0]) +
                                           suggest(words[0], names) + "\nSee 'meshwright --help'."};
}

}  // namespace
}  // namespace meshwright::cli

int main(int argc, char** argv) {
  using namespace meshwright;
  cli::reserveStandardStreams();
  cli::handleSignals();
  Status status = catchAll([&] { return cli::dispatch({argv + 1, argv + argc}); });
  if (!std::cout.flush() && status.ok()) {
    status = {StatusCode::InvalidArgument, "cannot write to standard output"};
  }
  if (!status.message().empty()) std::cerr << "error: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
