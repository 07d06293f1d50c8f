"""The profiles that a user's program writes. They are text for people, and are never parsed."""

import re
from pathlib import Path
from textwrap import indent

from .results import Run

VARIABLE = "PARLANE_PROFILE"


def collect(folder: Path) -> list[str]:
    """The text of each file, in the order of the process ids and copy numbers in their names."""
    paths = sorted(folder.iterdir(), key=lambda path: list(map(int, re.findall(r"\d+", path.name))))
    texts = [path.read_text(encoding="utf-8", errors="replace") for path in paths]
    return [text for text in texts if text.strip()]


def titled(run: Run) -> list[tuple[str, str]]:
    """Each profile's title and text."""
    return [(f"Profile of {row.name} on {runtime}"
             + f", {number} of {len(texts)}" * (len(texts) > 1), text.rstrip())
            for row in run.rows for runtime, texts in row.profiles.items()
            for number, text in enumerate(texts, 1)]


def note(run: Run) -> str:
    if titled(run):
        return "Each profile comes from a run that was not timed."
    asked = any(row.profiles for row in run.rows)
    return "The program wrote no profile; it does so at exit, if it has run a loop." * asked


def render(run: Run) -> str:
    sections = [f"{title}:\n{indent(text, '  ')}" for title, text in titled(run)]
    return "\n\n".join([*sections, note(run)])
