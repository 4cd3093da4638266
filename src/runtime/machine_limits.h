#pragma once

namespace meshwright {

/// The most that some threads can do together in a second.
struct MachineLimits {
  /// Of `f32`, counting a multiply-add as two.
  double operations = 0;
  /// Read from main memory.
  double bytes = 0;
};

/// Takes about a tenth of a second, and 256 MiB.
MachineLimits measureMachineLimits(int threads);

}  // namespace meshwright
