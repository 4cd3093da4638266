#include "ir/source_place.h"

#include <llvm/Support/FormatVariadic.h>
#include <mlir/IR/BuiltinAttributes.h>

namespace meshwright {
namespace {

struct Frame {
  mlir::FileLineColRange place;
  llvm::StringRef function;
};

/// Appends the frames of a call stack, innermost first.
void collectFrames(mlir::Location location, llvm::SmallVectorImpl<Frame>& frames) {
  if (auto call = llvm::dyn_cast<mlir::CallSiteLoc>(location)) {
    collectFrames(call.getCallee(), frames);
    collectFrames(call.getCaller(), frames);
  } else if (auto named = llvm::dyn_cast<mlir::NameLoc>(location)) {
    if (auto place = llvm::dyn_cast<mlir::FileLineColRange>(named.getChildLoc())) {
      frames.push_back({place, named.getName()});
    } else {
      collectFrames(named.getChildLoc(), frames);
    }
  } else if (auto fused = llvm::dyn_cast<mlir::FusedLoc>(location)) {
    for (mlir::Location part : fused.getLocations()) collectFrames(part, frames);
  } else if (auto place = llvm::dyn_cast<mlir::FileLineColRange>(location)) {
    frames.push_back({place});
  }
}

bool isUsersOwn(const Frame& frame) {
  llvm::StringRef file = frame.place.getFilename();
  // `python -m` starts an installed program from `<frozen runpy>`.
  return !file.starts_with("<frozen ") && !file.contains("site-packages") &&
         !file.contains("dist-packages");
}

}  // namespace

SourceLine sourceLineOf(mlir::Location location) {
  llvm::SmallVector<Frame> frames;
  collectFrames(location, frames);
  if (frames.empty()) return {};
  const Frame* own = llvm::find_if(frames, isUsersOwn);
  const Frame& frame = own == frames.end() ? frames.front() : *own;
  return {frame.place.getFilename().str(), frame.place.getStartLine(), frame.place.getStartColumn(),
          frame.function.str()};
}

std::string describeLocation(mlir::Location location) {
  const SourceLine source = sourceLineOf(location);
  if (source == SourceLine()) return "";
  std::string text = llvm::formatv("{0}:{1}:{2}", source.file, source.line, source.column);
  return source.function.empty() ? text : text + " (" + source.function + ")";
}

}  // namespace meshwright
