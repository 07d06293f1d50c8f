/* The C API of parlane. Valid C99 and C++; no exception escapes from it. */
#ifndef PARLANE_PARLANE_H
#define PARLANE_PARLANE_H

#include <parlane/config.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define PARLANE_DETAIL_NOEXCEPT noexcept
extern "C" {
#else
#define PARLANE_DETAIL_NOEXCEPT
#endif

/* The library defines it as nothing, so that a callback's pthread_exit() can pass. */
#ifndef PARLANE_DETAIL_CALLS_BACK
#define PARLANE_DETAIL_CALLS_BACK PARLANE_DETAIL_NOEXCEPT
#endif

/* Statuses */

/// What a call returns, unless it passes on the non-zero value of a callback. The values from -1001
/// to -1099 are parlane's, so that a callback is free to return -1 or an errno of either sign.
enum parlane_status {
  PARLANE_OK = 0,
  /// An argument is null or out of range.
  PARLANE_INVALID_ARGUMENT = -1001,
  /// The call is not allowed at this place.
  PARLANE_INVALID_STATE = -1002,
  PARLANE_OUT_OF_MEMORY = -1003,
  /// The system refused something, such as a thread.
  PARLANE_SYSTEM_ERROR = -1004,
  /// A stop or a poll made the loop skip work.
  PARLANE_CANCELLED = -1005,
  /// The task has not finished yet.
  PARLANE_TIMED_OUT = -1006,
  /// Anything else, such as an exception from a callback written in C++.
  PARLANE_FAILED = -1007
};

/// A few fixed words for any status. Never null.
PARLANE_API const char* parlane_status_string(int status) PARLANE_DETAIL_NOEXCEPT;

/// Why the last failed call on this thread failed, or "". The next failure overwrites the text.
PARLANE_API const char* parlane_last_error(void) PARLANE_DETAIL_NOEXCEPT;

/* Loops */

/// How a loop is cut into chunks.
enum parlane_schedule {
  /// A lane may get several chunks, and idle lanes take over work.
  PARLANE_SCHEDULE_BALANCED = 0,
  /// At most one chunk per lane. The cuts depend only on range, grain, alignment and count.
  PARLANE_SCHEDULE_FIXED = 1
};

/// The settings of one loop. Start from PARLANE_OPTIONS_INIT. A field that is 0 is not set.
typedef struct parlane_options {
  /// sizeof(parlane_options), which lets the struct grow.
  size_t size;
  /// Cut only at multiples of this from the start. Not set, parlane chooses.
  int64_t grain;
  /// Make every chunk but the last a multiple of this long. Reductions ignore it.
  int64_t align;
  /// The count for this loop and what is nested in it.
  int threads;
  /// A parlane_schedule. Reductions ignore it.
  int schedule;
  /// A label, which must outlive the loop.
  const char* name;
  /// Called by any lane between chunks. Non-zero stops the loop.
  int (*stop)(void* stop_context);
  void* stop_context;
  /// Called on the caller alone, between chunks and while it waits. Non-zero stops the loop.
  int (*poll)(void* poll_context);
  void* poll_context;
} parlane_options;

/// Options with nothing set.
#define PARLANE_OPTIONS_INIT \
  { sizeof(parlane_options), 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL }

/// Works on the chunk [begin, end). Returns 0 to go on.
typedef int (*parlane_body_fn)(void* context, int64_t begin, int64_t end);

/// Calls `body` on disjoint chunks that cover [begin, end), cut at multiples of `grain` from
/// `begin`; a grain of 0 means 1. Returns 0 once all have run. If a body returns non-zero, chunks
/// that have not started are skipped, and one such value is returned after the others have ended.
PARLANE_API int parlane_parallel_for(int64_t begin, int64_t end, int64_t grain,
                                     parlane_body_fn body, void* context) PARLANE_DETAIL_CALLS_BACK;

/// The same, as `options` says. Null sets nothing, so the chunks are chosen by timing the body.
PARLANE_API int parlane_parallel_for_with(int64_t begin, int64_t end,
                                          const parlane_options* options, parlane_body_fn body,
                                          void* context) PARLANE_DETAIL_CALLS_BACK;

/// Stores the number of chunks that the fixed schedule makes with the count now in force.
PARLANE_API int parlane_chunk_count(int64_t begin, int64_t end, const parlane_options* options,
                                    int* chunks) PARLANE_DETAIL_NOEXCEPT;

/// Folds [begin, end) into `partial`, which starts as a copy of the identity. Returns 0 to go on.
typedef int (*parlane_fold_fn)(void* context, int64_t begin, int64_t end, void* partial);

/// Replaces `left` by its combination with `right`. Must be associative. Returns 0 to go on.
typedef int (*parlane_combine_fn)(void* context, void* left, const void* right);

/// Calls `fold` once on each `grain`-long leaf, and joins the partials in order, in the same tree
/// as parlane::parallel_reduce. `value` points to `size` plain bytes: the identity on entry, and
/// the result if 0 is returned. Partials are aligned for any type of that size, up to 64 bytes.
PARLANE_API int parlane_parallel_reduce(int64_t begin, int64_t end, int64_t grain, void* value,
                                        size_t size, parlane_fold_fn fold,
                                        parlane_combine_fn combine,
                                        void* context) PARLANE_DETAIL_CALLS_BACK;

/// The same, as `options` says. With no grain set, leaves are near the square root of the length.
PARLANE_API int parlane_parallel_reduce_with(int64_t begin, int64_t end,
                                             const parlane_options* options, void* value,
                                             size_t size, parlane_fold_fn fold,
                                             parlane_combine_fn combine,
                                             void* context) PARLANE_DETAIL_CALLS_BACK;

/// The lane: below the loop's count, and unique among its running chunks. 0 outside loops.
PARLANE_API int parlane_get_thread_num(void) PARLANE_DETAIL_NOEXCEPT;

/// 1 inside a loop, unless that ran as a single call because of its grain or a count of one.
PARLANE_API int parlane_in_parallel_region(void) PARLANE_DETAIL_NOEXCEPT;

/// Says whether a call has been asked to stop. Null stands for a token that never stops.
typedef struct parlane_stop_token parlane_stop_token;

/// Stores the token of the innermost call around this code that can be stopped, or null outside
/// one. It may outlive that call, and must be released.
PARLANE_API int parlane_current_stop_token(parlane_stop_token** token) PARLANE_DETAIL_NOEXCEPT;

/// 1 if `token`, a parlane_stop_token, has been stopped. Give this function and a token as `stop`
/// and `stop_context`, and the loop ends early with the call around it.
PARLANE_API int parlane_stop_requested(void* token) PARLANE_DETAIL_NOEXCEPT;

/// Frees a token, which may be null.
PARLANE_API void parlane_release_stop_token(parlane_stop_token* token) PARLANE_DETAIL_NOEXCEPT;

/// Stands for the token that a shield hides.
typedef struct parlane_no_stop parlane_no_stop;

/// From now on, parlane_current_stop_token() does not see the calls around this one on this thread.
/// Returns what ends that, which may be null.
PARLANE_API parlane_no_stop* parlane_begin_no_stop(void) PARLANE_DETAIL_NOEXCEPT;

/// Ends the calling thread's innermost shield. A body must do so before it returns.
PARLANE_API void parlane_end_no_stop(parlane_no_stop* shield) PARLANE_DETAIL_NOEXCEPT;

/* Teams */

/// One member's view of its team, until its function returns.
typedef struct parlane_team parlane_team;

/// One member's work. Returns 0 if it succeeded.
typedef int (*parlane_member_fn)(void* context, parlane_team* team);

/// Calls `member` once on each of as many threads as the count allows and are free, all at the same
/// time. That may be the caller alone. Returns when all have: 0, or the first failure. `options`,
/// which may be null, gives the count, name, stop and poll.
PARLANE_API int parlane_run_team(const parlane_options* options, parlane_member_fn member,
                                 void* context) PARLANE_DETAIL_CALLS_BACK;

/// From 0, which is the caller, to below the size. PARLANE_INVALID_ARGUMENT for null.
PARLANE_API int parlane_team_rank(const parlane_team* team) PARLANE_DETAIL_NOEXCEPT;

/// The number of members. PARLANE_INVALID_ARGUMENT for null.
PARLANE_API int parlane_team_size(const parlane_team* team) PARLANE_DETAIL_NOEXCEPT;

/// Returns 0 when all members have called it. Like the next two, it returns PARLANE_CANCELLED once
/// a member has failed, and PARLANE_INVALID_STATE if one has returned without it. The member should
/// then return that status.
PARLANE_API int parlane_team_barrier(parlane_team* team) PARLANE_DETAIL_CALLS_BACK;

/// One member calls its `call`, and then all meet at a barrier.
PARLANE_API int parlane_team_single(parlane_team* team, int (*call)(void* context),
                                    void* context) PARLANE_DETAIL_CALLS_BACK;

/// A balanced loop, which all members enter with the same range and grain, and which ends in a
/// barrier. Each member calls only its own `body`. A grain of 0 means 1.
PARLANE_API int parlane_team_share(parlane_team* team, int64_t begin, int64_t end, int64_t grain,
                                   parlane_body_fn body, void* context) PARLANE_DETAIL_CALLS_BACK;

/// Calls `call` with each index below `count`, from 1 to 4096, on that many threads at once. If
/// those cannot be had, it makes no call. Returns when all have: 0, or one of their failures.
PARLANE_API int parlane_run_concurrent(int count, int (*call)(void* context, int index),
                                       void* context) PARLANE_DETAIL_CALLS_BACK;

/* Tasks */

/// A launched task. Give it to parlane_wait() or to parlane_detach(), once.
typedef struct parlane_future parlane_future;

/// A task. Returns 0 if it succeeded.
typedef int (*parlane_task_fn)(void* context);

/// Queues `task` on the inter-op pool, and stores its future. The task never runs inside this call.
/// On failure it is not queued, and the future is null.
PARLANE_API int parlane_launch(parlane_task_fn task, void* context,
                               parlane_future** future) PARLANE_DETAIL_NOEXCEPT;

/// Waits for the task, running it here if it has not started. Frees the future, and returns what
/// the task returned.
PARLANE_API int parlane_wait(parlane_future* future) PARLANE_DETAIL_CALLS_BACK;

/// Returns 0 if the task finishes in time, and otherwise PARLANE_TIMED_OUT. Runs and frees nothing.
PARLANE_API int parlane_wait_for(parlane_future* future,
                                 int64_t nanoseconds) PARLANE_DETAIL_NOEXCEPT;

/// Frees the future, which may be null, without waiting or cancelling. If the task fails, that goes
/// to the handler of unhandled exceptions, by default a line on stderr.
PARLANE_API void parlane_detach(parlane_future* future) PARLANE_DETAIL_NOEXCEPT;

/// Queues a detached task on the loop threads, or on the inter-op pool where those cannot take it.
PARLANE_API int parlane_post(parlane_task_fn task, void* context) PARLANE_DETAIL_NOEXCEPT;

/// Returns once no task is queued or running. PARLANE_INVALID_STATE in a task or a parallel region.
PARLANE_API int parlane_wait_for_tasks(void) PARLANE_DETAIL_NOEXCEPT;

/* Settings */

/// Sets the process's default count, from 1 to 4096: the most threads in a loop, with its caller.
PARLANE_API int parlane_set_num_threads(int count) PARLANE_DETAIL_NOEXCEPT;

/// The count that a loop started here would have. Inside a body it is that loop's count.
PARLANE_API int parlane_get_num_threads(void) PARLANE_DETAIL_NOEXCEPT;

/// The process's default count, whatever overrides it on this thread.
PARLANE_API int parlane_get_default_num_threads(void) PARLANE_DETAIL_NOEXCEPT;

/// Overrides the count for the calling thread, and for the loops and tasks that it starts; 0
/// follows the default again. A body must put the old value back before it returns.
PARLANE_API int parlane_set_local_num_threads(int count) PARLANE_DETAIL_NOEXCEPT;

/// The calling thread's override, or 0: the value with which to undo a change.
PARLANE_API int parlane_get_local_num_threads(void) PARLANE_DETAIL_NOEXCEPT;

/// Sets the process's ceiling, from 1 to 4096, which lifts it: the most threads at work in a loop
/// or team, whatever its count.
PARLANE_API int parlane_set_max_threads(int ceiling) PARLANE_DETAIL_NOEXCEPT;

/// The process's ceiling; 4096 if there is none. It does not bound lane numbers.
PARLANE_API int parlane_get_max_threads(void) PARLANE_DETAIL_NOEXCEPT;

/// Sets the size of the inter-op pool, from 1 to 4096, at any time.
PARLANE_API int parlane_set_num_interop_threads(int count) PARLANE_DETAIL_NOEXCEPT;

/// The size of the inter-op pool.
PARLANE_API int parlane_get_num_interop_threads(void) PARLANE_DETAIL_NOEXCEPT;

/// How long parlane's idle threads spin before they sleep.
enum parlane_wait_policy {
  /// Long enough to bridge the serial code between neighbouring loops.
  PARLANE_WAIT_AUTOMATIC = 0,
  /// For seconds.
  PARLANE_WAIT_ACTIVE = 1,
  /// Not at all.
  PARLANE_WAIT_PASSIVE = 2
};

/// Sets the process's parlane_wait_policy.
PARLANE_API int parlane_set_wait_policy(int policy) PARLANE_DETAIL_NOEXCEPT;

/// The process's parlane_wait_policy.
PARLANE_API int parlane_get_wait_policy(void) PARLANE_DETAIL_NOEXCEPT;

/// Which CPUs parlane's loop workers are pinned to.
enum parlane_placement {
  /// The system moves them as it likes.
  PARLANE_PLACEMENT_NONE = 0,
  /// One cache, and then one node, is filled before the next.
  PARLANE_PLACEMENT_COMPACT = 1,
  /// Nodes, and the caches of a node, take turns.
  PARLANE_PLACEMENT_SPREAD = 2
};

/// Sets the process's parlane_placement, and ends idle workers if that changes it.
PARLANE_API int parlane_set_placement(int placement) PARLANE_DETAIL_NOEXCEPT;

/// The process's parlane_placement.
PARLANE_API int parlane_get_placement(void) PARLANE_DETAIL_NOEXCEPT;

/// Keeps idle loop workers awake until this thread's matching parlane_end_keep_awake().
PARLANE_API void parlane_begin_keep_awake(void) PARLANE_DETAIL_NOEXCEPT;

/// Undoes one parlane_begin_keep_awake() of this thread. PARLANE_INVALID_STATE if there is none.
PARLANE_API int parlane_end_keep_awake(void) PARLANE_DETAIL_NOEXCEPT;

/// Ends parlane's idle workers and waits for them to exit. Later calls start new ones.
PARLANE_API int parlane_release_threads(void) PARLANE_DETAIL_NOEXCEPT;

/// Sets the stack size of workers that start from now on: 64 KiB to 1 GiB, or 0 for the default.
PARLANE_API int parlane_set_stack_size(size_t bytes) PARLANE_DETAIL_NOEXCEPT;

/* Borrowed threads */

/// A host's threads, for parlane to use in place of its own. Calls copy the struct.
typedef struct parlane_executor {
  /// sizeof(parlane_executor), which lets the struct grow.
  size_t size;
  /// The size of the host's pool, from 1 to 4096.
  int threads;
  /// Queues `run(argument)` on the pool and returns 0, or refuses with any other value. It may be
  /// called from several threads at once.
  int (*submit)(void* context, void (*run)(void* argument), void* argument);
  void* context;
} parlane_executor;

/// The work that an executor takes.
enum parlane_executor_use {
  PARLANE_USE_FOR_LOOPS = 1,
  PARLANE_USE_FOR_TASKS = 2,
  PARLANE_USE_FOR_BOTH = 3
};

/// Sends the process's later work of that `use` to `executor`; null goes back to parlane's threads.
/// Keep the pool until the loops that began before the next such call have ended. If it took tasks,
/// it must run every item it was given, and you must call parlane_wait_for_tasks before you end it.
PARLANE_API int parlane_set_executor(const parlane_executor* executor,
                                     int use) PARLANE_DETAIL_NOEXCEPT;

/// Stands for a thread's choice of executor.
typedef struct parlane_executor_scope parlane_executor_scope;

/// The same for the calling thread, and for the loops and tasks that it starts. Stores the scope.
PARLANE_API int parlane_begin_executor(const parlane_executor* executor, int use,
                                       parlane_executor_scope** scope) PARLANE_DETAIL_NOEXCEPT;

/// Ends and frees the calling thread's innermost scope. Null does nothing.
PARLANE_API void parlane_end_executor(parlane_executor_scope* scope) PARLANE_DETAIL_NOEXCEPT;

/// Fills in `executor` with a pool for `threads` inter-op threads. Returns 0 if it succeeded.
typedef int (*parlane_factory_fn)(void* context, int threads, parlane_executor* executor);

/// Has `make` supply the inter-op pool when a task next needs it. It is called once per process,
/// unless it fails, which that launch then does. Null goes back to parlane's own pool.
PARLANE_API int parlane_set_interop_factory(parlane_factory_fn make,
                                            void* context) PARLANE_DETAIL_NOEXCEPT;

/// Which of parlane's own pools a worker belongs to.
enum parlane_worker_kind { PARLANE_WORKER_LOOP = 0, PARLANE_WORKER_TASK = 1 };

/// Has each worker that parlane starts from now on call `hook` before any work. Null removes it.
PARLANE_API int parlane_set_worker_start_hook(void (*hook)(void* context, int kind, int index),
                                              void* context) PARLANE_DETAIL_NOEXCEPT;

/* About the library */

/// The version of the library that is loaded. PARLANE_VERSION is that of the headers.
PARLANE_API const char* parlane_version(void) PARLANE_DETAIL_NOEXCEPT;

/// "native", "openmp" or "tbb".
PARLANE_API const char* parlane_backend_name(void) PARLANE_DETAIL_NOEXCEPT;

/// Writes a report for people, as snprintf() would: at most `capacity` bytes with the terminator.
/// Returns the length of the whole report, or 0 if it failed. Null for `text` only asks the length.
PARLANE_API size_t parlane_get_parallel_info(char* text, size_t capacity) PARLANE_DETAIL_NOEXCEPT;

/// The same for the table of PARLANE_PROFILE, which may be longer at the next call.
PARLANE_API size_t parlane_get_profile(char* text, size_t capacity) PARLANE_DETAIL_NOEXCEPT;

#ifdef __cplusplus
}
#endif

#endif
