// The product has a row for each tile and a column for each feature of the result, and is cut into
// blocks of both. All workers first transform a batch of blocks of the smaller operand. Each task
// then transforms one block of the larger, and multiplies it by those while it is in cache.
#include "runtime/kernels/winograd.h"

#include <algorithm>
#include <atomic>

#include "runtime/kernels/copy.h"
#include "runtime/kernels/partition.h"
#include "runtime/kernels/product.h"
#include "runtime/kernels/tasks.h"
#include "runtime/kernels/winograd_transforms.h"

namespace meshwright::kernels {
namespace {

constexpr int64_t kFewestFeatures = 16, kFewestTiles = 12;
/// The transformed blocks that all workers read stay in the last cache.
constexpr int64_t kMostSharedBytes = 4 << 20;

int64_t tilesAlong(const SpatialAxis& axis) { return ceilDiv(axis.result.size, 2); }

int64_t tileCount(const Convolution& c) {
  return c.resultBatch.size * tilesAlong(c.spatial[0]) * tilesAlong(c.spatial[1]);
}

/// An odd number of cache lines, which keeps what lies this far apart out of each other's sets.
int64_t staggered(int64_t floats) { return roundUp(floats, 16) | 16; }

class Blocks {
 public:
  Blocks(const Convolution& c, int workers)
      : c_(c),
        geometry_(tileGeometry<float>()),
        tiles_(tileCount(c)),
        depth_(c.kernelInput.size),
        features_(c.resultFeature.size),
        sharesKernel_(tiles_ >= features_),
        blockTiles_(evenBlock(
            tiles_,
            sharesKernel_ ? std::clamp<int64_t>(
                                roundUp(ceilDiv(tiles_, int64_t{4} * workers), kTileRows), 12, 24)
                          : 66,
            kTileRows)),
        blockFeatures_(
            std::min(roundUp(features_, geometry_.panelColumns),
                     std::max<int64_t>(geometry_.panelColumns, sharesKernel_ ? 64 : 32))),
        inputRow_(staggered(depth_)),
        inputPlane_(staggered(blockTiles_ * inputRow_)),
        kernelPlane_(staggered(depth_ * blockFeatures_)),
        productPlane_(staggered(blockTiles_ * blockFeatures_)) {
    sharedBlocks_ = ceilDiv(features_, blockFeatures_);
    ownBlocks_ = ceilDiv(tiles_, blockTiles_);
    sharedElements_ = kComponents * kernelPlane_;
    ownElements_ = kComponents * inputPlane_;
    if (!sharesKernel_) {
      std::swap(sharedBlocks_, ownBlocks_);
      std::swap(sharedElements_, ownElements_);
    }
    batch_ = evenBlock(sharedBlocks_,
                       std::max<int64_t>(1, kMostSharedBytes / arrayBytes<float>(sharedElements_)));
  }

  int64_t workspaceBytes(int workers) const {
    return arrayBytes<float>(inputRow_) + arrayBytes<float>(batch_ * sharedElements_) +
           workers * scratchBytes();
  }

  bool run(const float* input, const void* kernel, float* result, std::byte* workspace,
           Workers& workers) const {
    float* zeros = takeArray<float>(workspace, inputRow_);
    std::fill_n(zeros, inputRow_, 0.0F);
    float* shared = takeArray<float>(workspace, batch_ * sharedElements_);
    const auto transform = [&](bool ofKernel, int64_t block, float* to) {
      ofKernel ? transformKernel(block, kernel, to) : transformInput(block, input, zeros, to);
    };
    std::atomic<bool> finite = true;
    for (int64_t first = 0; first < sharedBlocks_ && finite; first += batch_) {
      const int64_t count = std::min(batch_, sharedBlocks_ - first);
      workers.forEach(count, [&](int64_t block, int) {
        transform(sharesKernel_, first + block, shared + block * sharedElements_);
      });
      workers.forEach(ownBlocks_, [&](int64_t block, int worker) {
        if (!finite) return;
        std::byte* scratch = workspace + worker * scratchBytes();
        float* own = takeArray<float>(scratch, ownElements_);
        float* products = takeArray<float>(scratch, kComponents * productPlane_);
        transform(!sharesKernel_, block, own);
        for (int64_t other = 0; other < count; ++other) {
          const float* theirs = shared + other * sharedElements_;
          if (!(sharesKernel_ ? finish(block, own, first + other, theirs, products, result)
                              : finish(first + other, theirs, block, own, products, result))) {
            finite = false;
          }
        }
      });
    }
    return finite;
  }

 private:
  struct Corner {
    int64_t image, y, x;
  };

  int64_t scratchBytes() const {
    return arrayBytes<float>(ownElements_) + arrayBytes<float>(kComponents * productPlane_);
  }

  int64_t tilesIn(int64_t block) const {
    return std::min(blockTiles_, tiles_ - block * blockTiles_);
  }
  int64_t featuresIn(int64_t block) const {
    return std::min(blockFeatures_, features_ - block * blockFeatures_);
  }

  /// In the result.
  Corner cornerOf(int64_t tile) const {
    const int64_t high = tilesAlong(c_.spatial[0]), wide = tilesAlong(c_.spatial[1]);
    return {tile / wide / high, tile / wide % high * 2, tile % wide * 2};
  }

  void transformInput(int64_t block, const float* input, const float* zeros, float* to) const {
    const SpatialAxis &down = c_.spatial[0], &across = c_.spatial[1];
    for (int64_t row = 0; row < tilesIn(block); ++row) {
      const Corner corner = cornerOf(block * blockTiles_ + row);
      const float* pixels[kComponents];
      for (int i = 0; i < kComponents; ++i) {
        const int64_t y = corner.y - down.padLow + i / 4, x = corner.x - across.padLow + i % 4;
        const bool inside = y >= 0 && y < down.input.size && x >= 0 && x < across.input.size;
        pixels[i] = inside ? input + corner.image * c_.inputBatch.stride + y * down.input.stride +
                                 x * across.input.stride
                           : zeros;
      }
      transformInputTile(pixels, depth_, to + row * inputRow_, inputPlane_);
    }
  }

  /// Each plane becomes panels, as `TileProduct` takes them.
  void transformKernel(int64_t block, const void* kernel, float* to) const {
    const ElementType type = c_.int8Kernel ? ElementType::I8 : ElementType::F32;
    const int64_t width = geometry_.panelColumns, features = featuresIn(block);
    const auto offsetOf = [](const SpatialAxis& axis, int64_t tap) {
      return (axis.reversed ? 2 - tap : tap) * axis.kernel.stride;
    };
    // A few rows at a time, so that what is staged is still in the first cache when it is read.
    constexpr int64_t kRows = 16;
    for (int64_t row = 0; row < depth_; row += kRows) {
      const int64_t rows = std::min(kRows, depth_ - row);
      for (int64_t column = 0; column < features; column += width) {
        float* piece = to + column * depth_ + row * width;
        const int64_t start = row * c_.kernelInput.stride +
                              (block * blockFeatures_ + column) * c_.kernelOutput.stride;
        for (int tap = 0; tap < 9; ++tap) {
          if (features - column < width)
            std::fill_n(piece + tap * kernelPlane_, rows * width, 0.0F);
          copyMatrix(
              {rows, c_.kernelInput.stride, width},
              {std::min(width, features - column), c_.kernelOutput.stride, 1}, type,
              advance(kernel, type,
                      start + offsetOf(c_.spatial[0], tap / 3) + offsetOf(c_.spatial[1], tap % 3)),
              piece + tap * kernelPlane_);
        }
        transformTaps(piece, rows * width, kernelPlane_);
      }
    }
  }

  bool finish(int64_t tileBlock, const float* inputs, int64_t featureBlock, const float* kernels,
              float* products, float* result) const {
    const int64_t rows = tilesIn(tileBlock), features = featuresIn(featureBlock);
    const int64_t width = geometry_.panelColumns;
    for (int i = 0; i < kComponents; ++i) {
      multiply(TileProduct<float>{rows, roundUp(features, geometry_.lanes), depth_,
                                  inputs + i * inputPlane_, inputRow_, 1,
                                  kernels + i * kernelPlane_, width, depth_ * width, true,
                                  products + i * productPlane_, blockFeatures_, Update::Assign});
    }
    const StridedAxis &down = c_.spatial[0].result, &across = c_.spatial[1].result;
    bool finite = true;
    for (int64_t row = 0; row < rows; ++row) {
      const Corner corner = cornerOf(tileBlock * blockTiles_ + row);
      float* pixels[4] = {};
      for (int i = 0; i < 4; ++i) {
        const int64_t y = corner.y + i / 2, x = corner.x + i % 2;
        if (y >= down.size || x >= across.size) continue;
        pixels[i] = result + corner.image * c_.resultBatch.stride + y * down.stride +
                    x * across.stride + featureBlock * blockFeatures_;
      }
      finite &= transformProducts(products + row * blockFeatures_, productPlane_, features, pixels);
    }
    return finite;
  }

  const Convolution& c_;
  TileGeometry geometry_;
  int64_t tiles_, depth_, features_;
  bool sharesKernel_;
  int64_t blockTiles_, blockFeatures_;
  /// Strides within the transformed blocks, which have a plane for each component.
  int64_t inputRow_, inputPlane_, kernelPlane_, productPlane_;
  int64_t sharedBlocks_, ownBlocks_, sharedElements_, ownElements_, batch_;
};

}  // namespace

bool suitsWinograd(const Convolution& c) {
  const auto isPlain = [](const SpatialAxis& axis) {
    return axis.kernel.size == 3 && axis.windowStride == 1 && axis.inputDilation == 1 &&
           axis.kernelDilation == 1;
  };
  if (c.type != ElementType::F32 || c.spatial.size() != 2 ||
      !std::ranges::all_of(c.spatial, isPlain) || c.featureGroups * c.batchGroups != 1 ||
      c.inputFeature.stride != 1 || c.resultFeature.stride != 1) {
    return false;
  }
  const int64_t pixels = c.resultBatch.size * c.spatial[0].result.size * c.spatial[1].result.size;
  return std::min(c.kernelInput.size, c.resultFeature.size) >= kFewestFeatures &&
         tileCount(c) >= kFewestTiles && 3 * tileCount(c) <= pixels + pixels / 8;
}

int64_t winogradWorkspaceBytes(const Convolution& convolution, int workers) {
  return Blocks(convolution, workers).workspaceBytes(workers);
}

bool convolveByWinograd(const Convolution& convolution, const float* input, const void* kernel,
                        float* result, std::byte* workspace, Workers& workers) {
  return Blocks(convolution, workers.count()).run(input, kernel, result, workspace, workers);
}

}  // namespace meshwright::kernels
