"""Noticing a prompt that corrects the agent, in English or Chinese."""

import re

from failmem import Hint

REMINDER = Hint(
    id="incident-reminder",
    kind="reminder",
    title="A correction can be recorded",
    heading="FAILURE MEMORY",
    text="If this corrects a mistake, and is not a new requirement, you can record it with "
    "remember_failure (without that tool: `failmem incident remember --help`).",
    why="the prompt reads as a correction",
    repeat=True,
)

# A correction comes first or last; what lies between is pasted text.
_EDGE = 1500
_SLIPS = (
    "broke|broken|missed|forgot|forgotten|ignored|skipped|overlooked|misread|misunderstood|"
    "overwrote|violated|failed to|left out|messed up|screwed up|made up|made (?:a|the same) mistake"
)
_COMPLAINTS = {
    "wrong",
    "incorrect",
    "incorrectly",
    "mistake",
    "mistakes",
    "missed",
    "broke",
    "forgot",
    "ignored",
}
_BACK_REFERENCES = frozenset(["again", "earlier", "previous", "previously", "your"])
# Each pattern is compiled only if the prompt has its word.
_PHRASES = {
    "you": rf"(?<!if )(?<!case )\byou(?:'ve| have| had)?(?: \w+ly| just| also| still)? (?:{_SLIPS})"
    r"|\byou (?:were (?:supposed|meant|told|asked) (?:not )?to"
    r"|should(?:n't| not)? have \w+(?:ed|n|t))\b"
    r"|(?<!if )\byou (?:still )?(?:didn't|did not|never) \w"
    r"|\byou(?:'re| are| were| got \w+| did \w+| \w+ed the| \w+ the) wrong\b"
    r"|\b(?:told|warned|reminded) you\b|\basked you (?:not to|to not|never|before|earlier)\b"
    r"|\bwhy (?:didn't|did not|haven't) you\b",
    "not": r"\bnot what (?:i|we) (?:asked|said|wanted|meant|agreed)",
    "said": r"\bi (?:already|explicitly|clearly|just) said\b|\bi said (?:not|never|don't|no)\b",
    "wrong": r"^(?:no\W+)?(?:(?:that|this)(?:'s| is| was)(?: \w+)? wrong\b|wrong[.,:!])",
}
_CHINESE_COMPLAINTS = (
    "错了",
    "不对",
    "弄错",
    "搞错",
    "漏了",
    "遗漏",
    "忘了",
    "弄坏",
    "搞坏",
    "忽略了",
)
_CHINESE_BACK_REFERENCES = ("你", "又", "之前", "刚才", "上次", "说过")


def reads_as_correction(prompt: str) -> bool:
    if len(prompt) > 2 * _EDGE:
        prompt = f"{prompt[:_EDGE]} {prompt[-_EDGE:]}"
    prose = " ".join(prompt.split("```")[::2])
    text = " ".join(prose.lower().replace("’", "'").split())
    words = _words(text)
    return (
        (
            bool(words & _COMPLAINTS)
            and any(map(_complains_of_the_past, re.split("[.,;:!?] ", text)))
        )
        or any(word in words and re.search(pattern, text) for word, pattern in _PHRASES.items())
        or (
            any(word in text for word in _CHINESE_COMPLAINTS)
            and any(word in text for word in _CHINESE_BACK_REFERENCES)
        )
    )


def _words(text: str) -> set[str]:
    return {word.strip(".,;:!?\"'()*").partition("'")[0] for word in text.split()}


def _complains_of_the_past(clause: str) -> bool:
    words = _words(f" {clause}".partition(" if ")[0])
    return bool(words & _COMPLAINTS and words & _BACK_REFERENCES)
