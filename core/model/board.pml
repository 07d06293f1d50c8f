/* One board of core/loops: a caller and two helpers, over two loops. Inlines and labels are named
 * after the functions they stand for. Each `atomic` is one step; each WITHOUT_ flag removes one. */
#include "failures.pml"

#ifndef CPUS
#define CPUS 3
#endif
#ifndef FAN_OUT
#define FAN_OUT 2
#endif
#ifndef UNITS
#define UNITS 4
#endif
/* Sets of loops: 1 is the first, 2 the second, 3 both. */
#ifndef TINY
#define TINY 0
#endif
#ifndef UNSHARED
#define UNSHARED 0
#endif
#ifndef LOOPS
#define LOOPS 2
#endif
#define SEATS 3

/* A call is its epoch, from which its layout follows. */
#define is_tiny_loop(e) ((TINY << 1 >> (e)) & 1)
#define is_unshared(e) ((UNSHARED << 1 >> (e)) & 1)
#define homes(e) ((e) == 0 -> 0 : (is_tiny_loop(e) || is_unshared(e) -> 1 : CPUS))
#define split(e) ((UNITS + homes(e) - 1) / homes(e))
#define start_of(e, home) \
  ((home) >= homes(e) -> UNITS : ((home) == 1 -> split(e) : (UNITS + split(e)) / 2))

/* A slot's word. */
#define SPAN 64
#define encode(from, to, e) ((from) == (to) -> (e) : SPAN + (from) * 8 + (to))
#define first_of(word) ((word) / 8 % 8)
#define last_of(word) ((word) % 8)
#define has_work(s, e) (slot[s] >= SPAN || ((s) < homes(e) && slot[s] < (e)))

byte call, held_call, gate, slot[SEATS];
bool caller_sleeps, hungry, wide, overdue, taken[SEATS], ticket[SEATS];
/* The bell, as the set of seats that have read its present value. */
byte heard;
bool on_futex;
/* The errand of watch_later(): whether it is taken, and the runs that have yet to finish. */
bool watched;
byte watches;

#define is_open (gate != 0)
#define is_tiny (is_tiny_loop(held_call) && !wide)
#define called (is_unshared(held_call) && !wide -> 1 : (is_tiny -> 2 : SEATS))
#define reach min(called, (overdue -> SEATS : CPUS + 1))
#define bell_changed (!(heard & bit_of(me)))
#define has_news (call != seen || bell_changed)
#define neighbour ((me + rank) % SEATS)

/* For the checks only: the loop whose stack is valid, and sets of units and of seats. */
byte alive, begun, in_body, away;
/* The backend never sends anybody. */
bool absent;

inline enter_body() {
  require(alive == loop, late_access);
  require(!(begun & bit_of(first)), run_twice);
  begun = begun | bit_of(first);
  in_body = in_body | bit_of(me);
  first = 0;
  last = 0
}

inline summon(index) {
  if
  :: !taken[index] -> taken[index] = true; ticket[index] = true
  :: else
  fi
}

inline summon_below(index, deep) {
  atomic { child = index * FAN_OUT + 1; bound = min(child + FAN_OUT, reach) }
  do
  :: atomic { child < bound && taken[child] ->
       child++;
#if FAN_OUT == 1
       bound = (deep -> min(child + 1, reach) : bound)
#endif
     }
  :: child < bound && !taken[child] ->
     if
     :: is_open -> atomic { summon(child); child++ }
     :: atomic { !is_open -> child++ }
     fi
  :: atomic { child >= bound -> child = 0; bound = 0; break }
  od
}

inline sound_bell() {
  heard = 0;
  on_futex = on_futex && !caller_sleeps;
  summon_below(0, true)
}

inline widen() {
  if
  :: atomic { !wide -> wide = true } sound_bell()
  :: wide
  fi
}

inline ring() {
  if
  :: atomic { hungry -> hungry = false } sound_bell()
  :: !hungry
  fi
}

inline count_down(units) {
  if
  :: atomic { gate == units && caller_sleeps -> gate = 0; done = 0 }
#ifndef WITHOUT_LAST_BELL
     heard = 0;
#endif
     on_futex = false
  :: atomic { gate != units || !caller_sleeps ->
       require(gate >= units, late_access);
       gate = gate - units;
       done = 0
     }
  fi
}

#include "lane.pml"

proctype caller(byte me) {
  lane_variables;
open:
#if UNSHARED
  atomic {
    watches = watches + (is_unshared(held_call + 1) && !watched);
    watched = watched || is_unshared(held_call + 1)
  }
#endif
  atomic { alive = held_call + 1; begun = 0; hungry = true; wide = false; overdue = false }
  atomic { loop = alive; held_call = loop; slot[0] = encode(1, split(loop), loop) }
  gate = UNITS;
  call = loop;
  summon_below(0, false);
#if UNSHARED && !defined(WITHOUT_WATCH_CHECK)
  if
  :: is_unshared(loop) && !watched -> widen()
  :: else
  fi;
#endif
  atomic { enter_body() }
  drain_and_report();

wait:
  atomic {
    loop = 0;
    worked = false;
    heard = heard & ~bit_of(me);
    if
    :: is_open
    :: else -> goto conclude
    fi
  }
  heard = heard | bit_of(me);
  look_for_work();
  atomic { loop = alive; rank = 1 }
  steal_and_run();
  if
  :: worked -> goto wait
  :: atomic { !worked -> loop = 0 }
  fi;

no_work:
  if
  :: !is_open || bell_changed -> goto wait
  :: else
  fi;
  if
  :: atomic { is_open -> caller_sleeps = true }
     on_futex = !bell_changed;
     atomic { !on_futex -> caller_sleeps = false }
  :: !is_open
  fi;
  goto no_work;

conclude:
  atomic {
    require(in_body == 0, late_access);
    require(begun == bit_of(UNITS) - 1, never_run);
    alive = 0;
    if
    :: held_call < LOOPS -> goto open
    :: else
    fi
  }
}

#if UNSHARED
proctype dozer() {
  byte child, bound;
end:
  do
  :: atomic { watched -> watched = false }
     if
     :: is_open -> widen()
     :: !is_open
     fi;
     watches--
  od
}
#endif

/* Every wait of a helper may time out, and it may be recalled at any time. */
#define linger_or_leave if :: has_news -> goto stay :: true -> goto leave_seat fi

proctype helper(byte me) {
  lane_variables;
  byte seen;
end_away:
  atomic { ticket[me] && !absent -> ticket[me] = false; away = away & ~bit_of(me); goto stay }

stay:
  atomic { seen = call; heard = heard | bit_of(me); worked = false; loop = 0 }
  if
  :: me >= reach -> goto leave_seat
  :: else
  fi;
  if
  :: (me >= CPUS && !overdue) ->
     if
     :: call == seen && is_open -> overdue = true; goto call_others
     :: else -> linger_or_leave
     fi
  :: (me < CPUS || overdue) && is_tiny ->
     if
     :: call == seen && is_open ->
        if
        :: atomic { !wide -> wide = true; goto call_others }
        :: wide -> goto stay
        fi
     :: else -> linger_or_leave
     fi
  :: else -> goto help
  fi;
call_others:
  sound_bell();
  goto stay;

help:
#if FAN_OUT == 1
  summon_below(me, false);
#endif
  loop = seen;
  run_home();
  if
  :: worked && has_news -> goto stay
  :: atomic { worked = false; loop = 0 }
  fi;

scavenge:
  look_for_work();
  atomic {
    if
    :: !is_open -> goto no_work
    :: else
    fi;
#ifndef WITHOUT_HOLD
    gate++;
#endif
    loop = held_call;
#ifndef WITHOUT_SAME_LOOP_CHECK
    if
    :: loop != seen -> goto let_go
    :: else
    fi
#endif
  }
  run_home();
  rank = 1;
  steal_and_run();
let_go:
#ifndef WITHOUT_HOLD
  count_down(1);
#endif
  atomic {
    loop = 0;
    if
    :: worked -> worked = false; goto scavenge
    :: else -> goto no_work
    fi
  }

no_work:
  if
  :: me < CPUS && has_news -> goto stay
  :: true
  fi;

leave_seat:
  taken[me] = false;
#ifndef WITHOUT_LAST_LOOK
  if
  :: has_news ->
     if
     :: is_open ->
        if
        :: me < reach -> atomic { summon(me) }
        :: else
        fi
     :: else
     fi
  :: else
  fi;
#endif
  atomic { seen = 0; heard = heard & ~bit_of(me); away = away | bit_of(me); goto end_away }
}

/* Any body may block. When nothing else can move, a thread may be idle only if all work has begun
 * and some of it is still running. */
#define is_idle(s) ((away & bit_of(s)) && !ticket[s])
#define is_still(s) ((in_body & bit_of(s)) || is_idle(s))
#define all_still (((in_body & 1) || on_futex) && is_still(1) && is_still(2) && !watches)

init {
  atomic {
    if :: absent = true :: absent = false fi;
    away = bit_of(1) | bit_of(2);
    run caller(0);
    run helper(1);
    run helper(2);
#if UNSHARED
    run dozer()
#endif
  }
end:
  atomic { all_still && in_body != bit_of(SEATS) - 1 && (begun != bit_of(UNITS) - 1 || !in_body) ->
    require(false, lost_wake_up)
  }
}
