#include "caches.hpp"

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <iterator>

#include "fibers.hpp"
#include "model.hpp"

namespace manycore {
namespace {

// How far a plain hit may run ahead of other cores, which saves most switches.
constexpr double hit_slack = 20;
// A load that misses this soon after its own last miss is part of a scan.
constexpr double scan_gap = 10;
// The store buffer hides this many far misses.
constexpr int buffered_misses = 4;

struct line {
  std::uintptr_t id;  // Its address over the line size; 0 in a free entry.
  double busy;        // Until then it serves no other request.
  int writer;         // Or -1.
  std::bitset<most_threads> holders;
};

// What a core has in flight.
struct pipeline {
  double stores_done;
  double fetches_done;
  std::uintptr_t fetched[8];  // The latest lines that it prefetched.
  unsigned fetches;
  double last_miss;
  const void* last_miss_code;
};

// A hash table with linear probing. Nothing is ever evicted.
constexpr int table_bits = 20;
constexpr int most_lines = 900000;
line lines[1 << table_bits];
int line_count = 0;
pipeline pipelines[most_threads];

std::uintptr_t line_id(const volatile void* address) {
  return reinterpret_cast<std::uintptr_t>(address) / line_size;
}

// A new line belongs to the first core that touches it.
line& line_at(std::uintptr_t id) {
  for (auto i = id * 0x9E3779B97F4A7C15 >> (64 - table_bits);; i = (i + 1) % std::size(lines)) {
    if (lines[i].id == id) return lines[i];
    if (lines[i].id != 0) continue;
    if (++line_count > most_lines) die("the program touches more than 55 MiB");
    lines[i] = {id, 0, self->core, {}};
    lines[i].holders[self->core] = true;
    return lines[i];
  }
}

bool holds(const line& l, bool write) {
  return write ? l.writer == self->core : l.holders[self->core];
}

// A reader needs one holder in its cluster, and a writer must take the line from all of them.
double latency_of(const line& l, bool write) {
  const int first = self->core / cluster * cluster;
  std::size_t nearby = 0;
  for (int core = first; core < first + cluster; ++core) nearby += l.holders[core];
  const bool near = write ? nearby == l.holders.count() : nearby != 0;
  return near ? latency.near : latency.far;
}

// Asks for a line and returns when it will have come. Only `share` of the latency is not hidden.
double request(line& l, bool write, double share = 1) {
  const double delay = latency_of(l, write);
  const double start = std::max(self->clock, l.busy);
  ++transfers;
  l.busy = start + (write ? delay : cost::serve_reader);
  l.writer = write ? self->core : -1;
  if (write) l.holders.reset();
  l.holders[self->core] = true;
  return start + delay * share;
}

void hit(line& l, operation how, const pipeline& own) {
  if (how == operation::store) {
    // A store is seen only after the stores before it.
    l.busy = std::max(l.busy, own.stores_done);
  } else if (self->clock < own.fetches_done &&
             std::count(std::begin(own.fetched), std::end(own.fetched), l.id) != 0) {
    self->clock = own.fetches_done;
  }
}

// The core goes on, unless its store buffer is full.
void miss_in_background(line& l, pipeline& own) {
  own.stores_done = std::max(request(l, true), own.stores_done + latency.near / overlap);
  l.busy = own.stores_done;
  self->clock = std::max(self->clock, own.stores_done - buffered_misses * latency.far);
}

void miss_and_wait(line& l, operation how, const void* code, pipeline& own) {
  const bool scan = how == operation::load && code == own.last_miss_code &&
                    self->clock - own.last_miss < scan_gap;
  self->clock = request(l, how == operation::update, scan ? 1.0 / overlap : 1);
  own.last_miss = self->clock;
  own.last_miss_code = code;
  let_others_catch_up();
}

}  // namespace

void touch(const volatile void* address, operation how, bool atomic, const void* code) {
  const std::uintptr_t id = line_id(address);
  if (id == 0) return;
  line& l = line_at(id);
  pipeline& own = pipelines[self->core];
  const bool write = how != operation::load;

  self->clock += how == operation::update ? cost::locked : cost::hit;
  let_others_catch_up(atomic || !holds(l, write) ? 0 : hit_slack);
  if (how == operation::update) self->clock = std::max(self->clock, own.stores_done);
  // Asked again, because those that caught up may have taken the line.
  if (holds(l, write)) {
    hit(l, how, own);
  } else if (how == operation::store) {
    miss_in_background(l, own);
  } else {
    miss_and_wait(l, how, code, own);
  }
}

void touch_range(const void* address, std::size_t size, operation how, const void* code) {
  for (std::size_t offset = 0; offset < size; offset += line_size) {
    touch(static_cast<const char*>(address) + offset, how, false, code);
  }
}

void prefetch(const volatile void* address, bool for_write) {
  const std::uintptr_t id = line_id(address);
  spend(cost::hit);
  if (id == 0) return;
  line& l = line_at(id);
  if (holds(l, for_write)) return;
  pipeline& own = pipelines[self->core];
  own.fetches_done = std::max(request(l, for_write), own.fetches_done + latency.near / overlap);
  own.fetched[own.fetches++ % std::size(own.fetched)] = id;
}

void full_fence() {
  self->clock = std::max(self->clock + cost::locked, pipelines[self->core].stores_done);
}

}  // namespace manycore
