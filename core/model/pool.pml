/* core/pool: workers, and two clients that hand over and queue errands while one of them may also
 * resize the pool or release its threads. Inlines and labels are named after the functions they
 * stand for. Each `atomic` is one step; each WITHOUT_ flag removes one. */
#include "failures.pml"

#define WORKERS 2
#if defined(RESIZE)
#define ERRANDS 1
#elif defined(RELEASE)
#define ERRANDS 3
#elif defined(DOZE)
#define ERRANDS 5
#else
#define ERRANDS 7
#endif

/* A mailbox holds one of these, or an errand. An errand is a bit, and a list is a set of them. */
#define NO_THREAD 0
#define BUSY 101
#define SPINNING 102
#define ASLEEP 103
#define ENDED 104
#define VACANT 105
#define DOZING 106
#define WATCH 107
#define is_idle(w) (mailbox[w] == SPINNING || mailbox[w] == ASLEEP)
#define lowest(set) ((set) & -(set))

byte limit = WORKERS, mailbox[WORKERS];
bool has_thread[WORKERS], asked_to_end[WORKERS];
/* Sets of workers. `heard` stands for the alarms: those that have read the present value. */
byte heard, on_futex;
byte incoming, outgoing;
bool consuming;
/* For the first worker: nothing, DOZING, or WATCH, an errand that hands over a ticket. */
byte left_errand;

/* For the checks only: sets of errands and of workers, and the clients that have finished. */
byte begun, running, finished;

/* The two loads of empty(), as the options of an `if`. */
#define if_queued(then, otherwise) \
  if \
  :: outgoing != 0 -> then \
  :: outgoing == 0 -> if :: incoming != 0 -> then :: incoming == 0 -> otherwise fi \
  fi

inline wake(w) {
#ifndef WITHOUT_ALARM
  heard = heard & ~bit_of(w);
#endif
  on_futex = on_futex & ~bit_of(w)
}

/* interrupt(), as options of an `if`. */
#define interrupts(w, next, then) \
  :: atomic { mailbox[w] == SPINNING -> mailbox[w] = next; then } \
  :: atomic { mailbox[w] == ASLEEP -> mailbox[w] = next } wake(w); then

#define start(w, first) mailbox[w] = first; has_thread[w] = true

/* Only the better of a sleeper and a vacancy matters: `found` is its index and `kind` says which.
 * Variables are cleared once they are dead, which keeps the search small. */
#define forget index = 0; bound = 0; found = 0; kind = 0
#define scanning (index < bound || bound == 0)

inline rouse() {
  do
  :: atomic { scanning ->
       bound = (bound == 0 -> limit : bound);
       if
       :: mailbox[index] == SPINNING -> forget; break
       :: mailbox[index] == ASLEEP && kind != ASLEEP -> found = index; kind = ASLEEP
       :: mailbox[index] == NO_THREAD && kind == 0 -> found = index; kind = VACANT
       :: else
       fi;
       index++;
       if
       :: index == bound && kind == 0 -> forget; break
       :: else
       fi
     }
  :: atomic { !scanning && kind == ASLEEP && mailbox[found] == ASLEEP -> mailbox[found] = SPINNING }
     wake(found);
     forget;
     break
  :: atomic { !scanning && kind == ASLEEP && mailbox[found] == SPINNING -> forget; break }
  :: atomic { !scanning && kind == ASLEEP && !is_idle(found) -> forget }
  :: atomic { !scanning && kind == VACANT && mailbox[found] == NO_THREAD ->
       start(found, BUSY);
       forget;
       break
     }
  :: !scanning && kind == VACANT && mailbox[found] != NO_THREAD ->
     if
     :: atomic { mailbox[found] == NO_THREAD -> forget; break }
     :: atomic { mailbox[found] != NO_THREAD -> forget }
     fi
  od
}

inline rouse_if_queued() {
  do
  :: if
     :: outgoing != 0
     :: outgoing == 0 -> if :: incoming != 0 :: incoming == 0 -> break fi
     fi;
     rouse();
     break
  od
}

inline push(errand) {
  if
  :: atomic { incoming == 0 -> incoming = errand } rouse()
  :: atomic { incoming != 0 -> incoming = incoming | errand }
  fi
}

inline offer(errand, w) {
  if
  interrupts(w, errand, goto handed)
  :: !is_idle(w) ->
     if
     :: atomic { mailbox[w] == NO_THREAD -> start(w, errand); goto handed }
     :: mailbox[w] != NO_THREAD
     fi
  fi
}

/* Must be followed by the label `handed`. */
inline hand(errand) {
  offer(errand, 0);
  offer(errand, 1);
  push(errand)
}

inline set_limit(workers) {
  limit = workers;
  rouse_if_queued()
}

inline retire(w) {
  if
  :: mailbox[w] == NO_THREAD
  :: else ->
     asked_to_end[w] = true;
     if
     interrupts(w, SPINNING, skip)
     :: !is_idle(w)
     fi;
     if
     /* The deadline may pass at any time. */
     :: atomic { asked_to_end[w] -> asked_to_end[w] = false }
     :: !asked_to_end[w] ->
        atomic { !has_thread[w] -> mailbox[w] = NO_THREAD }
#ifndef WITHOUT_ROUSE_AFTER_JOIN
        rouse_if_queued()
#endif
     fi
  fi
}

#define rouse_variables byte index, bound, found, kind

/* Loads of what a scenario never changes are left out. */
#ifdef RESIZE
#define if_may_take(then, otherwise) if :: me < limit -> then :: me >= limit -> otherwise fi
#else
#define if_may_take(then, otherwise) then
#endif
#ifdef RELEASE
#define if_asked(then, otherwise) \
  if :: asked_to_end[me] -> then :: !asked_to_end[me] -> otherwise fi
#else
#define if_asked(then, otherwise) otherwise
#endif
#define if_news(then, otherwise) if_asked(then, if_queued(if_may_take(then, otherwise), otherwise))

proctype worker(byte me) {
  rouse_variables;
  byte item;
end_no_thread:
  atomic { has_thread[me] ->
    if
    :: mailbox[me] == BUSY -> goto next_errand
    :: else -> item = mailbox[me]
    fi
  }

serve:
#ifndef WITHOUT_ROUSE_BEFORE_ERRAND
  rouse_if_queued();
#endif
  atomic {
    require(!(begun & item), run_twice);
    begun = begun | item;
    running = running | bit_of(me);
    item = 0
  }
  running = running & ~bit_of(me);

next_errand:
  if_may_take(if_queued(goto pop, goto empty_handed), goto empty_handed);
pop:
#ifdef WITHOUT_CONSUMER_LOCK
  item = outgoing;
#else
  atomic { !consuming -> consuming = true; item = outgoing }
#endif
  if
  :: atomic { item == 0 -> item = incoming; incoming = 0 }
  :: item != 0
  fi;
#ifdef RESIZE
  if
  :: item != 0 && me >= limit ->
     atomic { consuming = false; outgoing = item; item = 0; goto empty_handed }
  :: else
  fi;
#endif
  atomic {
    consuming = false;
    if
    :: item != 0 -> outgoing = item - lowest(item); item = lowest(item); goto serve
    :: else -> goto empty_handed
    fi
  }
empty_handed:
#ifdef RESIZE
  if_may_take(skip, rouse_if_queued());
#endif
#ifdef RELEASE
  if
  :: atomic { asked_to_end[me] -> asked_to_end[me] = false }
     atomic { mailbox[me] = ENDED; has_thread[me] = false; goto end_no_thread }
  :: !asked_to_end[me]
  fi;
#endif
  mailbox[me] = SPINNING;

idle:
  if
  :: atomic { mailbox[me] != SPINNING -> item = mailbox[me]; goto serve }
  :: mailbox[me] == SPINNING
  fi;
  if_news(goto stop_spinning, goto spin_or_sleep);
stop_spinning:
  atomic {
    if
    :: mailbox[me] == SPINNING -> mailbox[me] = BUSY; goto next_errand
    :: else -> goto idle
    fi
  }
spin_or_sleep:
  if
  :: true -> goto idle
  :: atomic { mailbox[me] == SPINNING -> mailbox[me] = ASLEEP }
  fi;
#ifndef WITHOUT_LAST_LOOK
  if_news(goto stay_awake, goto pass_on);
stay_awake:
  if
  :: atomic { mailbox[me] == ASLEEP -> mailbox[me] = SPINNING; goto idle }
  :: mailbox[me] != ASLEEP
  fi;
#endif
pass_on:
#ifdef RESIZE
  if_may_take(skip, rouse_if_queued());
#endif
read_alarm:
  do
  :: heard = heard | bit_of(me);
     if
     :: atomic { mailbox[me] != ASLEEP -> heard = heard & ~bit_of(me); goto idle }
     :: mailbox[me] == ASLEEP
     fi;
#ifdef DOZE
     /* A doze may end at any time, so it is no step. */
     if
     :: atomic { me == 0 -> left_errand = DOZING; heard = heard & ~bit_of(me) }
        if
        :: atomic { left_errand == DOZING -> left_errand = 0; goto read_alarm }
        :: atomic { left_errand == WATCH -> left_errand = 0 } hand(4);
handed:    goto read_alarm
        fi
     :: true
     fi;
#endif
     atomic { on_futex = on_futex | (heard & bit_of(me)); heard = heard & ~bit_of(me) }
end_asleep:
     !(on_futex & bit_of(me))
  od
}

proctype launcher() {
  rouse_variables;
  push(1);
#if ERRANDS & 2
  push(2);
#endif
  finished++
}

proctype rival() {
  rouse_variables;
#if defined(RESIZE)
  set_limit(1);
  if
  :: set_limit(WORKERS)
  :: true
  fi;
#elif defined(RELEASE)
  retire(0);
#elif defined(DOZE)
  if
  :: atomic { left_errand == DOZING -> left_errand = WATCH }
  :: left_errand != DOZING -> hand(4)
  fi;
#else
  hand(4);
#endif
handed:
  finished++
}

/* Any errand may block. When nothing else can move, an errand may be waiting only in the queue, and
 * only if all workers below the limit are running one. */
#define is_still(w) (!has_thread[w] || ((running | on_futex) & bit_of(w)))
#define all_still (finished == 2 && is_still(0) && is_still(1))
#define all_run ((~running & (bit_of(limit) - 1)) == 0)

init {
  byte w;
  atomic {
    for (w : 0 .. WORKERS - 1) {
      if
      :: mailbox[w] = BUSY; has_thread[w] = true
      :: true
      fi;
      run worker(w)
    }
    run launcher();
    run rival()
  }
end:
  atomic { all_still && ERRANDS != (begun | (all_run -> incoming | outgoing : 0)) ->
    require(false, lost_wake_up)
  }
}
