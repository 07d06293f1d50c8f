/* Always 0. They put the kind of failure into the text of the assertion that reports it. */
hidden byte lost_wake_up, run_twice, never_run, late_access;

#define require(condition, failure) assert(failure || (condition))

#define min(a, b) ((a) < (b) -> (a) : (b))
#define bit_of(index) (1 << (index))
