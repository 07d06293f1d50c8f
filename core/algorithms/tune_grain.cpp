#include <algorithm>
#include <parlane/settings.hpp>
#include <parlane/tune_grain.hpp>
#include <stdexcept>
#include <string>

#include "core/platform/clock.hpp"
#include "core/platform/cpu.hpp"

namespace parlane::core {
namespace {

using platform::nanos;

constexpr double tolerance = 1.05;
constexpr int fewest_rounds = 3;
constexpr int most_rounds = 15;
/// Longer samples are no steadier, so a generous budget is not used up.
constexpr nanos longest_sample = 2 * platform::millisecond;
constexpr double longest_budget_seconds = 1e9;

struct setting {
  int threads;
  index_t grain;
  int samples = 0;
  double seconds[most_rounds] = {};

  /// Of two middle samples it takes the lower, since noise only adds time.
  tuning_point median() {
    double* middle = seconds + (samples - 1) / 2;
    std::nth_element(seconds, middle, seconds + samples);
    return {threads, grain, *middle};
  }
};

/// The serial setting, then the others with the likeliest first, in case the budget runs out.
std::vector<setting> settings_for(std::uint64_t items, int count) {
  std::vector<setting> all{{1, detail::saturate(items)}};
  const int grain_bits = items > 1 ? std::min(platform::bit_width(items - 1), 63) : 0;
  for (int threads = count; threads > 1; threads = 1 << (platform::bit_width(threads - 1) - 1)) {
    // Every fourth grain first, so that a part of the sweep still spans the curve.
    for (const int skipped : {3, 1, 2, 0}) {
      for (int bits = grain_bits - 1 - skipped; bits >= 0; bits -= 4) {
        all.push_back({threads, index_t{1} << bits});
      }
    }
  }
  return all;
}

class sweep {
 public:
  sweep(const detail::tuning_job& job, nanos budget) : job_(job), deadline_(now_ + budget) {}

  [[nodiscard]] bool has_time() const noexcept { return now_ < deadline_; }

  /// Runs for about `length`. The first run warms up, and counts only if there is no other.
  double sample(const setting& at, nanos length) {
    const options opts = options().threads(at.threads).grain(at.grain);
    const nanos end = std::min(now_ + length, deadline_);
    nanos time = run(opts, 1);
    index_t runs = 1;
    for (bool warm = false; now_ < end; warm = true) {
      // As many as should fit, but few enough that a wrong estimate costs little.
      const index_t batch = std::clamp<index_t>((end - now_) / (time / runs + 1), 1, runs);
      time = (warm ? time : 0) + run(opts, batch);
      runs = (warm ? runs : 0) + batch;
    }
    return static_cast<double>(time) / static_cast<double>(runs) / platform::second;
  }

 private:
  nanos run(const options& opts, index_t times) {
    const nanos start = platform::exact_now();
    job_.run(job_.self, opts, times);
    now_ = platform::exact_now();
    return std::max<nanos>(now_ - start, 1);
  }

  const detail::tuning_job& job_;
  nanos now_ = platform::exact_now();
  nanos deadline_;
};

/// Rounds take in all settings, so that a change in the machine's speed touches them alike.
void measure(std::vector<setting>& settings, const detail::tuning_job& job, nanos budget) {
  const nanos length =
      std::min(budget / static_cast<nanos>(settings.size() * most_rounds), longest_sample);
  sweep timer(job, budget);
  // The very first run pays for cold caches and untouched pages. It is kept only if it is the last.
  setting& serial = settings.front();
  serial.seconds[0] = timer.sample(serial, 0);
  for (int round = 0; round < most_rounds; ++round) {
    for (setting& each : settings) {
      if (timer.has_time()) each.seconds[each.samples++] = timer.sample(each, length);
    }
  }
  serial.samples = std::max(serial.samples, 1);
}

tuning_point smallest_good_point(const std::vector<tuning_point>& curve) {
  double fastest = curve.front().seconds;
  for (const tuning_point& point : curve) fastest = std::min(fastest, point.seconds);
  return *std::find_if(curve.begin(), curve.end(), [&](const tuning_point& point) {
    return point.seconds <= fastest * tolerance;
  });
}

}  // namespace
}  // namespace parlane::core

namespace parlane {
inline namespace v1 {

bool detail::run_tuning(index_t begin, index_t end, double budget_seconds, const tuning_job& job,
                        tuning_point& best) {
  if (begin >= end) {
    throw std::invalid_argument("parlane: cannot tune the empty range from " +
                                std::to_string(begin) + " to " + std::to_string(end));
  }
  if (!(budget_seconds > 0)) {
    throw std::invalid_argument("parlane: a tuning budget must be above zero, but is " +
                                std::to_string(budget_seconds) + " s");
  }
  const double budget = std::min(budget_seconds, core::longest_budget_seconds) * platform::second;
  std::vector<core::setting> settings = core::settings_for(length(begin, end), get_num_threads());
  core::measure(settings, job, static_cast<platform::nanos>(budget));

  std::vector<tuning_point> curve;
  for (core::setting& each : settings) {
    if (each.samples != 0) curve.push_back(each.median());
  }
  std::sort(curve.begin(), curve.end(), [](const tuning_point& a, const tuning_point& b) {
    return a.threads != b.threads ? a.threads < b.threads : a.grain < b.grain;
  });
  for (const tuning_point& point : curve) job.add_point(job.curve, point);
  best = core::smallest_good_point(curve);
  return settings.back().samples >= core::fewest_rounds;
}

}  // namespace v1
}  // namespace parlane
