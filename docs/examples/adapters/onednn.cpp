#include <parlane/adapters/onednn.hpp>
#include <vector>

int main() {
  parlane::onednn::thread_pool pool;
  dnnl_threadpool_interop_set_max_concurrency(pool.get_num_threads());

  dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream = dnnl::threadpool_interop::make_stream(engine, &pool);

  const int n = 256;
  std::vector<float> a(n * n, 1), c(n * n);
  const dnnl::memory::desc square({n, n}, dnnl::memory::data_type::f32,
                                  dnnl::memory::format_tag::ab);
  const dnnl::memory input(square, engine, a.data());
  const dnnl::memory output(square, engine, c.data());
  dnnl::matmul({engine, square, square, square})
      .execute(stream, {{DNNL_ARG_SRC, input}, {DNNL_ARG_WEIGHTS, input}, {DNNL_ARG_DST, output}});
  stream.wait();
  return c == std::vector<float>(n * n, n) ? 0 : 1;
}
