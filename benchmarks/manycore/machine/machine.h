/* What simulated code sees of the machine. It is forced into every simulated source with -include,
   and LLVM's OpenMP has C and assembly among those. */
#pragma once
#ifndef __ASSEMBLER__

#ifdef __cplusplus
extern "C" {
#endif

/// Computes for this long, touching no memory.
void manycore_work(double ns);
/// This thread's clock, in nanoseconds. Reading it takes no time.
double manycore_now(void);
/// The number of simulated cores.
int manycore_cores(void);
/// Cache lines moved between cores so far.
unsigned long manycore_transfers(void);

// Instructions that the sanitizer does not report.
unsigned long long manycore_rdtsc(void);
void manycore_pause(void);
void manycore_prefetch(const volatile void* address, int for_write);

#ifdef __cplusplus
}
#endif

#define __builtin_ia32_rdtsc manycore_rdtsc
#define __builtin_ia32_pause manycore_pause
#define MANYCORE_PREFETCH(address, for_write, ...) manycore_prefetch(address, for_write)
#define __builtin_prefetch(...) MANYCORE_PREFETCH(__VA_ARGS__, 0, 0)

#endif
