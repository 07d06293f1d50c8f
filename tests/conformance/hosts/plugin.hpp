#pragma once

/// What a plugin that uses parlane offers to a program that does not.
struct plugin_api {
  /// Sums `item(i, context)` over [0, n) in a reduction.
  long (*sum)(long n, long (*item)(long index, const void* context), const void* context);
  /// Uses loops, tasks, a stop and a context, and returns whether the results were right.
  bool (*exercise)();
  /// Calls the getters and runs a loop under its grain. Returns whether the results were right.
  bool (*look_around)();
  void (*set_count)(int count);
  int (*count)();
};
