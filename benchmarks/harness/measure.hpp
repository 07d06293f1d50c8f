#pragma once

#include "workloads/row.hpp"

namespace bench {

/// Registers `measured` with Google Benchmark, to be timed for at least `time_ms`.
void register_row(const row& measured, double time_ms);

/// Ends the workload of the last row that ran.
void finish_rows();

}  // namespace bench
