"""Rows as lines of a table, for the terminal or in Markdown, that can be printed one by one."""

from typing import Sequence

from .build import PARLANE
from .simulate import Case, Figures, Row
from .workloads import WORKLOADS

_NAME_WIDTH = max(map(len, WORKLOADS))


class Table:
    def __init__(self, runtimes: Sequence[str], markdown: bool) -> None:
        self.runtimes = runtimes
        self.peers = [runtime for runtime in runtimes if runtime != PARLANE]
        self.markdown = markdown

    def heading(self, shape: str) -> str:
        names = ["workload", "cores", "work", *self.runtimes,
                 *(["to best"] if self.peers else []), "lines"]
        lines = [f"Simulated microseconds per operation, on the shape {shape}", "",
                 self._join(names)]
        if self.markdown:
            lines.append("|---|" + "--:|" * (len(names) - 1))
        return "\n".join(lines)

    def line(self, case: Case, row: Row) -> str:
        measured = {name: each for name, each in row.items() if isinstance(each, Figures)}
        ours = measured.get(PARLANE)
        name = f"`{case.workload}`" if self.markdown else case.workload
        work = next((f"{each.work:.2f}" for each in measured.values()), "-")
        cells = [name, str(case.cores), work]
        for runtime in self.runtimes:
            missing = "FAILED" if runtime in row else "-"
            cells.append(f"{measured[runtime].time:.2f}" if runtime in measured else missing)
        if self.peers:
            times = [measured[peer].time for peer in self.peers if peer in measured]
            cells.append(f"{ours.time / min(times):.2f}" if ours and times else "-")
        return self._join([*cells, f"{ours.lines:.0f}" if ours else "-"])

    def _join(self, cells: Sequence[str]) -> str:
        if self.markdown:
            return f"| {' | '.join(cells)} |"
        return cells[0].ljust(_NAME_WIDTH) + "".join(f" {cell:>9}" for cell in cells[1:])
