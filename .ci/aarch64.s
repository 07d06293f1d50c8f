// Assembled before each file of the emulated build. On Arm an acquiring load never passes an earlier
// releasing store, and sequentially consistent atomics rely on that. QEMU on x86 lets it pass, unless
// a barrier follows the store.
.irp size, , b, h
.macro stlr\size operands:vararg
  dmb ish
  str\size \operands
  dmb ish
.endm
.endr
