"""Makes text from a program or a saved run safe to show."""

import unicodedata

# Controls, marks that reorder or hide text, lone surrogates, and other line ends.
_UNSAFE = ("Cc", "Cf", "Cs", "Zl", "Zp")


def printable(text: str) -> str:
    """Spells out each character that a terminal would act on, but for newlines and tabs."""
    return "".join(ascii(each)[1:-1] if each not in "\n\t" and unicodedata.category(each) in _UNSAFE
                   else each for each in text)
