#pragma once

#include <parlane/parallel_for.hpp>

#include "core/state/observers.hpp"

namespace parlane::core {

/// Stands in for the body of a loop that is observed, so that other loops pay nothing per chunk.
struct observed_body {
  observed_activity loop;
  detail::chunk_fn run;
  void* body;

  void operator()(index_t begin, index_t end) const {
    const observed_activity chunk(loop, begin, end);
    run(body, begin, end);
  }
};

}  // namespace parlane::core
