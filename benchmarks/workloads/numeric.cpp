// Kernels of the kinds that numeric libraries run.
#include <cmath>
#include <vector>

#include "workloads/buffer.hpp"
#include "workloads/kernels.hpp"
#include "workloads/row.hpp"

namespace bench {
namespace {

/// The same numbers in every process, with any standard library.
class random_numbers {
 public:
  explicit random_numbers(std::uint64_t seed) : state_(seed) {}
  std::uint32_t next() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<std::uint32_t>(state_ >> 40);
  }

 private:
  std::uint64_t state_;
};

/// Numbers from -1 to 1.
buffer<float> random_floats(index_t size, std::uint64_t seed) {
  buffer<float> values(size);
  random_numbers random(seed);
  for (float& value : values) value = static_cast<float>(random.next()) / (1 << 23) - 1;
  return values;
}

/// A workload whose operation overwrites `out_`, with bits that do not depend on the cuts.
class same_as_serial : public workload {
 public:
  void run(index_t times) override {
    for (index_t i = 0; i < times; ++i) compute(loop_);
  }

  bool correct(index_t /*operations*/) override {
    if (first_.empty()) {
      first_.assign(out_.begin(), out_.end());
      clear_output();
      compute(serial_loop);
    }
    const bool same = std::equal(out_.begin(), out_.end(), first_.begin());
    clear_output();
    return same;
  }

 protected:
  same_as_serial(const setting& given, index_t outputs)
      : out_(outputs), loop_(given.under_test.loop) {}

  virtual void compute(loop_fn loop) = 0;

  buffer<float> out_;

 private:
  /// Keeps old results from standing in for work that was skipped.
  void clear_output() { std::fill(out_.begin(), out_.end(), 0.0F); }

  loop_fn loop_;
  /// The runtime's first result, which is checked against serial and then checks the later ones.
  std::vector<float> first_;
};

class decode_step : public same_as_serial {
 public:
  explicit decode_step(const setting& given) : same_as_serial(given, layers * width) {
    for (index_t i = 0; i < layers; ++i) {
      const float* in = i == 0 ? token_.begin() : &out_[(i - 1) * width];
      layers_.push_back({&weights_[i % matrices * width * width], in, &out_[i * width]});
    }
  }

 private:
  static constexpr index_t layers = 200;
  static constexpr index_t matrices = 4;
  static constexpr index_t width = kernels::layer::width;

  void compute(loop_fn loop) override {
    for (const kernels::layer& layer : layers_) loop(width, 16, body_of(layer));
  }

  buffer<float> token_ = random_floats(width, 1);
  buffer<float> weights_ = random_floats(matrices * width * width, 2);
  std::vector<kernels::layer> layers_;
};

class stencil_sweeps : public same_as_serial {
 public:
  explicit stencil_sweeps(const setting& given) : same_as_serial(given, 2 * cells) {}

 private:
  static constexpr index_t side = 400;
  static constexpr index_t cells = side * side;

  void compute(loop_fn loop) override {
    loop(side - 2, 8, body_of(there_));
    loop(side - 2, 8, body_of(onward_));
  }

  buffer<float> in_ = random_floats(cells, 1);
  kernels::stencil there_{side, in_.begin(), &out_[0]};
  kernels::stencil onward_{side, &out_[0], &out_[cells]};
};

class sparse_product : public same_as_serial {
 public:
  explicit sparse_product(const setting& given) : same_as_serial(given, rows) {
    random_numbers random(3);
    for (std::uint32_t& column : columns_) column = random.next() % rows;
  }

 private:
  static constexpr index_t rows = 16384;

  /// Lengths follow a power law, longest first, as in a graph whose vertices are sorted by degree.
  static buffer<std::uint32_t> power_law_starts() {
    buffer<std::uint32_t> starts(rows + 1);
    for (index_t i = 0; i < rows; ++i) {
      starts[i + 1] = starts[i] + 1 + static_cast<std::uint32_t>(4000 / std::pow(i + 1, 0.7));
    }
    return starts;
  }

  void compute(loop_fn loop) override { loop(rows, 16, body_of(kernel_)); }

  buffer<std::uint32_t> starts_ = power_law_starts();
  buffer<std::uint32_t> columns_{starts_[rows]};
  buffer<float> values_ = random_floats(starts_[rows], 1);
  buffer<float> x_ = random_floats(rows, 2);
  kernels::csr_product kernel_{starts_.begin(), columns_.begin(), values_.begin(), x_.begin(),
                               out_.begin()};
};

class tiled_product : public same_as_serial {
 public:
  explicit tiled_product(const setting& given) : same_as_serial(given, side * side) {}

 private:
  static constexpr index_t tiles_per_side = 6;
  static constexpr index_t side = tiles_per_side * kernels::matrix_product::tile;

  void compute(loop_fn loop) override {
    loop(tiles_per_side * tiles_per_side, 1, body_of(kernel_));
  }

  buffer<float> a_ = random_floats(side * side, 1);
  buffer<float> b_ = random_floats(side * side, 2);
  kernels::matrix_product kernel_{side, a_.begin(), b_.begin(), out_.begin()};
};

class activation_pass : public same_as_serial {
 public:
  explicit activation_pass(const setting& given) : same_as_serial(given, items) {}

 private:
  static constexpr index_t items = 65536;

  void compute(loop_fn loop) override { loop(items, 1024, body_of(kernel_)); }

  buffer<float> in_ = random_floats(items, 1);
  kernels::activation kernel_{in_.begin(), out_.begin()};
};

class triad_pass : public same_as_serial {
 public:
  explicit triad_pass(const setting& given) : same_as_serial(given, items) {}

 private:
  static constexpr index_t items = index_t{8} << 20;

  void compute(loop_fn loop) override { loop(items, 32768, body_of(kernel_)); }

  buffer<float> b_ = random_floats(items, 1);
  buffer<float> c_ = random_floats(items, 2);
  kernels::triad kernel_{out_.begin(), b_.begin(), c_.begin()};
};

}  // namespace

void add_numeric_rows(catalog& rows) {
  const char* group = "kernels";
  row& decode = rows.add<decode_step>(group, "decode",
                                      "200 dependent loops, each a 128 x 128 mat-vec, grain 16");
  decode.samples = 15;
  decode.kind = row_kind::brief;
  rows.add<stencil_sweeps>(group, "stencil", "two Jacobi sweeps of 400 x 400 floats, grain 8 rows");
  rows.add<sparse_product>(group, "csr", "CSR mat-vec, 16,384 rows of power-law length, grain 16");
  rows.add<tiled_product>(group, "matmul", "a 192 x 192 matrix product in 36 tiles, grain 1");
  rows.add<activation_pass>(group, "activation", "a vectorised GELU of 65,536 floats, grain 1,024");
  rows.add<triad_pass>(group, "triad", "a = b + 3 * c over 96 MiB, grain 32,768").time_scale = 2;
}

}  // namespace bench
