#pragma once

#if defined(__has_feature)
#define PARLANE_TEST_HAS_FEATURE(name) __has_feature(name)
#else
#define PARLANE_TEST_HAS_FEATURE(name) 0
#endif

namespace parlane_test {

#if defined(__SANITIZE_THREAD__) || PARLANE_TEST_HAS_FEATURE(thread_sanitizer)
inline constexpr bool under_thread_sanitizer = true;
#else
inline constexpr bool under_thread_sanitizer = false;
#endif

#if defined(__SANITIZE_ADDRESS__) || PARLANE_TEST_HAS_FEATURE(address_sanitizer)
inline constexpr bool under_address_sanitizer = true;
#else
inline constexpr bool under_address_sanitizer = false;
#endif

/// For a process whose main thread calls pthread_exit(). glibc does not free its records of that
/// thread's destructors and errors, and LeakSanitizer takes them for leaks.
inline bool ends_its_main_thread = false;

}  // namespace parlane_test
