/* The pool: core/threads/pool*.cpp. Two workers, a mailbox for their one CPU, and one of their own
   for each. Any item may block for good, and then every other must still start while the limit
   leaves room. */

#include "failures.pml"

/* The threads that each of two senders asks for, and the items that it sends. */
#ifndef FIRST_WANTS
#define FIRST_WANTS 2
#endif
#define SECOND_WANTS 2
#ifndef FIRST
#define FIRST 1
#endif
#ifndef SECOND
#define SECOND 1
#endif

#define NOTHING 0
#define NUDGE 1
#define ITEM 2

byte mailbox[3], idle;
bool cpu_occupied;
byte queued, limit, alive;
/* Sets of workers. `running` is their threads. `recorded` and `starting` are their records' `alive`
   and `is_starting`. */
byte running, recorded, starting, asked_to_end, at_work;
byte first[2], place[2];
/* For the checks. */
byte to_run = FIRST + SECOND, blocked;

inline fill(what) {
  atomic { require(mailbox[chosen] == NOTHING, run_twice); mailbox[chosen] = what; chosen = 0 }
}

/* Sets `is_done` if a worker gets it. */
inline deliver(what) {
  listed = idle;
  do
  :: atomic { listed != 0 && !is_done ->
       if
       :: has(listed, 0) -> chosen = 0
       :: has(listed, 1) -> chosen = 1
       :: has(listed, 2) -> chosen = 2
       fi;
       drop(listed, chosen);
       is_done = has(idle, chosen);
       drop(idle, chosen)
     }
     if
     :: is_done -> fill(what)
     :: else -> chosen = 0
     fi
  :: atomic { else -> listed = 0; break }
  od
}

/* Counts the worker `chosen` as alive. */
inline reserve(what) {
  chosen = has(recorded, 0);
  require(!has(recorded | running, chosen), over_count);
  first[chosen] = what;
  add(recorded, chosen);
  alive++
}

/* One step, as is all that `starting_` guards. */
inline start(what) {
  reserve(what);
  add(running, chosen);
  chosen = 0
}

inline start_for_queue() {
  atomic {
    listed = queued;
    do
    :: listed > 0 && alive < limit -> listed--; start(NUDGE)
    :: else -> listed = 0; break
    od
  }
}

/* Makes the thread of the reserved worker `chosen`, without `starting_`. Sets `is_done` unless the
   sender has to queue its item. */
inline finish_start() {
  if
  :: add(running, chosen);
     atomic { drop(starting, chosen); chosen = 0; is_done = true }
  :: atomic {
       first[chosen] = NOTHING;
       drop(recorded, chosen);
       drop(starting, chosen);
       alive--;
       chosen = 0
     }
#ifndef WITHOUT_START_AFTER_FAILURE
     start_for_queue();
#endif
     /* try_send() refuses the item, and push() queues it. */
     if
     :: atomic { to_run--; is_done = true }
     :: true
     fi
  fi
}

proctype sender(byte wants; byte left) {
  byte chosen, listed;
  bool is_done;
next:
  if
  :: atomic { limit < wants -> limit = wants }
#ifndef WITHOUT_START_AFTER_RAISE
     start_for_queue()
#endif
  :: else
  fi;
  /* A quick search may miss any worker. */
  if
  :: deliver(ITEM)
  :: true
  fi;
  if
  :: is_done
  :: atomic { !is_done && alive == 0 -> start(ITEM); is_done = true }
  :: atomic { !is_done && alive != 0 && alive < limit -> reserve(ITEM); add(starting, chosen) }
     finish_start()
  :: else
  fi;
  if
  :: is_done
  :: else ->
     queued++;
#ifndef WITHOUT_NUDGE
     deliver(NUDGE);
#endif
#ifndef WITHOUT_START_AFTER_QUEUING
     if
     :: !is_done -> start_for_queue()
     :: else
     fi
#endif
  fi;
  atomic {
    is_done = false;
    left--;
    if
    :: left > 0 -> goto next
    :: else
    fi
  }
}

#ifdef WITHOUT_LAST_LOOK
#define sees_queue false
#else
#define sees_queue (queued != 0)
#endif
#ifdef WITHOUT_LOOK_FOR_RELEASE
#define sees_release false
#else
#define sees_release has(asked_to_end, me)
#endif

proctype worker(byte me) {
  byte item, chosen;
  bool is_ending;
end_not_started:
  atomic { has(running, me) -> item = first[me]; first[me] = NOTHING }
run_item:
  if
  :: atomic { item == ITEM -> require(to_run > 0, run_twice); to_run--; add(at_work, me) }
     if
     :: atomic { blocked++; goto end_blocked }
     :: drop(at_work, me)
     fi
  :: else
  fi;
  atomic { item = NOTHING; is_ending = has(asked_to_end, me) }
  if
  :: atomic { queued > 0 -> queued--; item = ITEM; is_ending = false; goto run_item }
  :: else
  fi;
  atomic {
    if
    :: is_ending && has(asked_to_end, me) ->
       is_ending = false; drop(asked_to_end, me); drop(running, me); goto end_not_started
    :: else -> is_ending = false
    fi
  }
  atomic { place[me] = (cpu_occupied -> 1 + me : 0); cpu_occupied = true }
  add(idle, place[me]);
  if
  :: sees_queue || sees_release ->
     if
#ifdef WITHOUT_REMOVE_CHECK
     :: atomic { drop(idle, place[me]); chosen = place[me] } fill(NUDGE)
#else
     :: atomic { has(idle, place[me]) -> drop(idle, place[me]); chosen = place[me] } fill(NUDGE)
     :: else
#endif
     fi
  :: else
  fi;
end_asleep:
  atomic { mailbox[place[me]] != NOTHING ->
    item = mailbox[place[me]];
    mailbox[place[me]] = NOTHING
  }
  cpu_occupied = cpu_occupied && place[me] != 0;
  goto run_item;
end_blocked:
  false
}

#ifdef WITHOUT_WAITING_FOR_START
#define sees_start false
#else
#define sees_start has(starting, target)
#endif

/* release_idle(). It must come to an end. */
proctype releaser() {
  byte target, chosen, listed;
  do
  :: target < 2 && !has(recorded, target) -> target++
  :: target < 2 && has(recorded, target) && !sees_start ->
     add(asked_to_end, target);
     chosen = place[target];
     if
     :: atomic { has(idle, chosen) -> drop(idle, chosen) } fill(NUDGE)
     :: atomic { else -> chosen = 0 }
     fi;
     if
     :: has(at_work, target) ->
        if
        :: atomic { has(asked_to_end, target) -> drop(asked_to_end, target); goto next }
        :: else
        fi
     :: !has(asked_to_end, target)
     fi;
     atomic { !has(running, target) -> drop(recorded, target); alive-- }
#ifndef WITHOUT_START_AFTER_JOIN
     start_for_queue();
#endif
next:
     target++
  :: target == 2 -> break
  od
}

init {
  byte chosen;
  atomic {
    /* Some workers are on their way back from earlier items. */
    do
    :: alive < FIRST_WANTS -> limit = FIRST_WANTS; start(NUDGE)
    :: break
    od;
    run worker(0);
    run worker(1);
    run sender(FIRST_WANTS, FIRST);
#if SECOND
    run sender(SECOND_WANTS, SECOND);
#endif
#ifdef RELEASE
    run releaser()
#endif
  }
  timeout;
  require(queued == 0 || blocked == limit, lost_wake_up);
  require(to_run == queued, never_run)
}
