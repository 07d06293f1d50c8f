/* The part of board.pml that the caller and the helpers share: core/loops/lane.cpp and slot.hpp. */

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
