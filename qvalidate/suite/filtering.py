"""Telling, without making a test's cases, that none of their ids can match a filter."""

import re
from typing import NamedTuple

from qvalidate.records.case import Tier

# What may stand between two runs of literal text: a class, a wildcard, or what is optional.
_NOT_LITERAL = re.compile(r"\\\w|\[\^?\]?(?:\\.|[^\]])*\]|\{[\d,]*\}|[.+*?$^]")
_TOKEN = re.compile(rf"({_NOT_LITERAL.pattern})|\\?(.)", re.DOTALL)


class Wanted(NamedTuple):
    """The cases that a run will select."""

    tier: Tier = "nightly"
    pattern: re.Pattern[str] | None = None

    def may_include(self, tier: Tier, start: str, vocabulary: str) -> bool:
        """Ids begin with `start`. The rest has no slash, and only words from the `vocabulary`."""
        if tier not in ("precommit", self.tier):
            return False
        alternatives = _literals(self.pattern.pattern) if self.pattern else None
        return alternatives is None or any(
            all(_may_occur(text, start, vocabulary) for text in texts) for texts in alternatives
        )


EVERYTHING = Wanted()


def _may_occur(text: str, start: str, vocabulary: str) -> bool:
    if text.startswith("\0"):
        return start.startswith(text[1:]) or text[1:].startswith(start)
    words = re.findall(r"[a-z_]{2,}", text)
    known = f"{start} {vocabulary}"
    return text[: text.rfind("/") + 1] in start and all(word in known for word in words)


def _literals(pattern: str) -> list[list[str]] | None:
    """For each alternative, the texts that a match must hold; a null marks the start of the id.

    None if the pattern is too intricate to tell.
    """
    alternatives = [[""]]
    for token in _TOKEN.finditer(pattern):
        texts = alternatives[-1]
        if token[0] in ("(", ")") or re.match(r"\\[xuUN\d]", token[0]):
            return None
        if token[0] == "|":
            alternatives.append([""])
        elif token[2] is not None:
            texts[-1] += token[2]
        else:
            if token[0][0] in "*?{":  # the character before it is optional
                texts[-1] = texts[-1][:-1]
            texts.append("\0" if token[0] == "^" else "")
    return alternatives
