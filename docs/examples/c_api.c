// The C API: a loop, a reduction, a team, a task and a failure.
#include <parlane/parlane.h>
#include <stdio.h>
#include <string.h>

enum { n = 100000 };

static int fill(void* context, int64_t begin, int64_t end) {
  double* x = context;
  for (int64_t i = begin; i < end; ++i) x[i] = (double)i;
  return 0;
}

static int fold(void* context, int64_t begin, int64_t end, void* partial) {
  const double* x = context;
  double sum = *(double*)partial;
  for (int64_t i = begin; i < end; ++i) sum += x[i];
  *(double*)partial = sum;
  return 0;
}

static int combine(void* context, void* left, const void* right) {
  (void)context;
  *(double*)left += *(const double*)right;
  return 0;
}

static int fill_on_two_threads(void* x) {
  parlane_options options = PARLANE_OPTIONS_INIT;
  options.threads = 2;
  options.schedule = PARLANE_SCHEDULE_FIXED;
  return parlane_parallel_for_with(0, n, &options, fill, x);
}

static int fill_twice(void* x, parlane_team* team) {
  const int status = parlane_team_share(team, 0, n, 4096, fill, x);
  return status != 0 ? status : parlane_team_share(team, 0, n, 4096, fill, x);
}

static int refuse_the_end(void* context, int64_t begin, int64_t end) {
  (void)context;
  (void)begin;
  return end == n ? 7 : 0;
}

static int fill_until_stopped(void* x) {
  parlane_stop_token* token;
  int status = parlane_current_stop_token(&token);
  if (status != 0) return status;
  parlane_options options = PARLANE_OPTIONS_INIT;
  options.stop = parlane_stop_requested;
  options.stop_context = token;
  status = parlane_parallel_for_with(0, n, &options, fill, x);
  parlane_release_stop_token(token);
  return status;
}

int main(void) {
  static double x[n];

  int status = parlane_parallel_for(0, n, 4096, fill, x);
  if (status != 0) fprintf(stderr, "%s\n", parlane_last_error());
  if (status != 0) return 1;

  double sum = 0.0;
  status = parlane_parallel_reduce(0, n, 4096, &sum, sizeof sum, fold, combine, x);
  if (status != 0 || sum != (double)n * (n - 1) / 2) return 2;

  memset(x, 0, sizeof x);
  parlane_future* future;
  status = parlane_launch(fill_on_two_threads, x, &future);
  if (status == 0) status = parlane_wait(future);
  if (status != 0 || x[n - 1] != n - 1) return 3;

  if (parlane_parallel_for(0, n, 4096, refuse_the_end, NULL) != 7) return 4;
  if (parlane_set_num_threads(0) != PARLANE_INVALID_ARGUMENT) return 5;

  memset(x, 0, sizeof x);
  if (parlane_run_team(NULL, fill_twice, x) != 0 || x[n - 1] != n - 1) return 6;

  memset(x, 0, sizeof x);
  if (fill_until_stopped(x) != 0 || x[n - 1] != n - 1) return 7;

  puts(parlane_backend_name());
  return 0;
}
