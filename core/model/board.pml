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
#ifndef LOOPS
#define LOOPS 2
#endif
/* Whether loop `e` is tiny is bit e - 1 of this. */
#ifndef TINY
#define TINY 0
#endif
#define SEATS 3

/* A call is its epoch, from which its layout follows. */
#define is_tiny_loop(e) ((TINY << 1 >> (e)) & 1)
#define homes(e) ((e) == 0 -> 0 : (is_tiny_loop(e) -> 1 : CPUS))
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

#define is_open (gate != 0)
#define is_tiny (is_tiny_loop(held_call) && !wide)
#define reach min((is_tiny -> 2 : SEATS), (overdue -> SEATS : CPUS + 1))
#define bell_changed (!(heard & bit_of(me)))
#define has_news (call != seen || bell_changed)
#define neighbour ((me + rank) % SEATS)

/* For the checks only: the loop whose stack is valid, and sets of units and of seats. */
byte alive, begun, in_body, away;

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
#if FAN_OUT == 1 && !defined(WITHOUT_DEEP_SUMMONS)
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
#ifndef WITHOUT_WAKE_ON_RING
  on_futex = on_futex && !caller_sleeps;
#endif
  summon_below(0, true)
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

/* From inside the first body to the report. Chunks are one unit long. */
inline drain_and_report() {
  do
  :: atomic {
       require(alive == loop, late_access);
       in_body = in_body & ~bit_of(me);
       done++;
       if
       :: slot[me] >= SPAN ->
          first = first_of(slot[me]);
          slot[me] = encode(first + 1, last_of(slot[me]), loop);
          enter_body()
       :: else -> break
       fi
     }
  od;
  count_down(done)
}

#ifdef WITHOUT_TOUCH_COMPARE
#define still_untouched(s) true
#else
#define still_untouched(s) (slot[s] == word)
#endif

inline run_home() {
  if
  :: atomic { me < homes(loop) && slot[me] < loop -> word = slot[me] }
     if
     :: atomic { still_untouched(me) ->
          /* The layout was read before, and must not have been that of a later loop. */
          require(held_call == loop, late_access);
          word = 0;
          worked = true;
          first = start_of(loop, me);
          slot[me] = encode(first + 1, start_of(loop, me + 1), loop);
          enter_body()
        }
        drain_and_report()
     :: atomic { !still_untouched(me) -> word = 0 }
     fi
  :: me >= homes(loop) || slot[me] >= loop
  fi
}

inline take_back() {
  if
  :: slot[neighbour] >= SPAN ->
     last = last_of(slot[neighbour]);
     first = (first_of(slot[neighbour]) + last) / 2;
     slot[neighbour] = encode(first_of(slot[neighbour]), first, loop)
  :: else
  fi
}

/* Steals and runs until a whole round finds nothing. `rank` is 1 on entry. */
inline steal_and_run() {
  do
  :: atomic { rank < SEATS && !has_work(neighbour, loop) -> rank++ }
  :: atomic { rank < SEATS && has_work(neighbour, loop) -> word = min(slot[neighbour], SPAN) }
     if
#ifndef WITHOUT_REVOKE
     :: atomic { word < SPAN && still_untouched(neighbour) ->
          first = start_of(loop, neighbour);
          last = start_of(loop, neighbour + 1);
          slot[neighbour] = loop;
          word = 0
        }
     :: atomic { word == SPAN || !still_untouched(neighbour) -> word = 0; take_back() }
#else
     :: atomic { word = 0; take_back() }
#endif
     fi;
     if
     :: atomic { first == last -> rank++ }
     :: atomic { first != last -> rank = 1; worked = true }
        if
        :: atomic { last - first > 1 -> slot[me] = encode(first + 1, last, loop); last = 0 }
#ifndef WITHOUT_RING
           ring()
#endif
        :: last - first == 1
        fi;
        atomic { enter_body() }
        drain_and_report()
     fi
  :: atomic { rank == SEATS -> rank = 0; break }
  od
}

/* The start of scavenge(). Jumps to `no_work` if it sees none. */
inline look_for_work() {
#ifndef WITHOUT_HUNGER
  atomic { hungry = true; worked = false }
#else
  worked = false;
#endif
  loop = call;
  do
  :: atomic { is_open && has_work(neighbour, loop) -> rank = 0; loop = 0; break }
  :: atomic { is_open && !has_work(neighbour, loop) && rank < SEATS - 1 -> rank++ }
  :: atomic { !is_open || (!has_work(neighbour, loop) && rank == SEATS - 1) ->
       rank = 0;
       loop = 0;
       goto no_work
     }
  od
}

#define lane_variables \
  byte loop, word, first, last, done, rank, child, bound; \
  bool worked

proctype caller(byte me) {
  lane_variables;
open:
  atomic { alive = held_call + 1; begun = 0; hungry = true; wide = false; overdue = false }
  atomic { loop = alive; held_call = loop; slot[0] = encode(1, split(loop), loop) }
  gate = UNITS;
  call = loop;
  summon_below(0, false);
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

/* Every wait of a helper may time out, and it may be recalled at any time. */
#define linger_or_leave if :: has_news -> goto stay :: true -> goto leave_seat fi

proctype helper(byte me) {
  lane_variables;
  byte seen;
end_away:
#ifdef ABSENT
  false;
#endif
  atomic { ticket[me] -> ticket[me] = false; away = away & ~bit_of(me); goto stay }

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
#ifndef WITHOUT_HOME_FIRST
  run_home();
#endif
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

/* Any body may block. When nothing else can move, a thread may be idle only if all work has begun. */
#define is_idle(s) ((away & bit_of(s)) && !ticket[s])
#define is_still(s) ((in_body & bit_of(s)) || is_idle(s))
#define all_still (((in_body & 1) || on_futex) && is_still(1) && is_still(2))

init {
  atomic { away = bit_of(1) | bit_of(2); run caller(0); run helper(1); run helper(2) }
end:
  atomic { all_still && in_body != bit_of(SEATS) - 1 && (begun != bit_of(UNITS) - 1 || !in_body) ->
    require(false, lost_wake_up)
  }
}
