"""Makes threadpoolctl 3.2 or later see and limit parlane. Importing this module is enough."""

import ctypes

import threadpoolctl

MAX_COUNT = 4096


class ParlaneController(threadpoolctl.LibController):  # type: ignore[misc]
    """Controls a loaded shared libparlane. A limit applies to the thread that sets it."""

    user_api = "parlane"
    internal_api = "parlane"
    # The hyphen is for Windows and for the copies that wheels carry.
    filename_prefixes = ("libparlane.", "libparlane-")
    check_symbols = ("parlane_set_local_num_threads",)

    def get_num_threads(self) -> int:
        return int(self.dynlib.parlane_get_num_threads())

    def set_num_threads(self, num_threads: int) -> None:
        if num_threads < 1:
            raise ValueError(f"parlane: a thread limit must be at least 1, not {num_threads}")
        count = min(int(num_threads), MAX_COUNT)
        # threadpoolctl ends a limit by setting the old count, and the thread must then follow
        # set_num_threads again. So a local count is set only where it makes a difference.
        self.dynlib.parlane_set_local_num_threads(0)
        if self.get_num_threads() != count:
            self.dynlib.parlane_set_local_num_threads(count)

    def get_version(self) -> "str | None":
        return self._text("parlane_version")

    def set_additional_attributes(self) -> None:
        self.threading_layer = self._text("parlane_backend_name")

    def _text(self, name: str) -> "str | None":
        # threadpoolctl asks before it has looked for check_symbols.
        function = getattr(self.dynlib, name, None)
        if function is None:
            return None
        function.restype = ctypes.c_char_p
        return str(function().decode())


threadpoolctl.register(ParlaneController)
