"""Finding the sentences of an English prompt that tell the agent how to work for good.

A wrong rule misleads every later session, and a missed one costs a `failmem add`. So a sentence
counts only in a few plain forms, and any sign that it is about one task, or is not the user's own
words, leaves it out.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

import attrs

from failmem_plugins.rules.stances import stances

PROMPT_LIMIT = 600
_LINES_LIMIT = 8
_SENTENCE_LIMIT = 300
#: A prompt must hold one of these at a word's start, so most need no pattern to be compiled.
_SIGNS = (
    "remember|in mind|note for|rule|standing|instruction|habit|memory|always|never|ever |now on|"
    "here on|point on|today on|starting|forward|future|henceforth|whenever|every time|each time|"
    "every session|no |nope|wrong|again|stop|quit|told|telling|i said|times|time |instead|rather|"
    "use |repo|project|codebase|monorepo|you keep|you forgot|you used|you ran|you broke|you didn't"
)

#: What an agent does as it works, whatever the task is.
_WORK = (
    "use|run|rerun|commit|push|force[- ]push|pull|merge|rebase|squash|amend|stage|tag|branch|bump|"
    "deploy|publish|release|install|edit|touch|modify|work|ask|tell me|let me know|show me|give me|"
    "answer|reply|respond|explain|prefer|avoid|follow|format|lint|test|indent|activate|sign|"
    "check with|check in|double[- ]check|hard-?code|mock|regenerate|rebuild|write|put|keep|name|"
    "prefix|make (?:\\w+ )?(?:changes|edits|commits)"
)
#: What either an agent or the program that it writes may do.
_GENERAL = (
    "add|create|update|delete|remove|change|make|build|open|close|start|stop|restart|read|check|"
    "include|leave|skip|set|call|pass|import|place|store|save|document|mention|list|give|show|be|"
    "stick|go|do|get|wait|confirm|verify|ensure|review|look|search|treat|assume|default|target|"
    "base|wrap|quote|sort|pin|generate|split|label|link|end|begin|talk|speak|summari[sz]e|clean|"
    "type|annotate|spell|cite|limit|favou?r|refer|source|export|execute|invoke|apply|try|plan|cd|"
    "propose|suggest|report|flag|capitali[sz]e|fetch|sync|back up|omit|disable|enable|switch|log"
)
#: What a program does for its users, so an order with one of these is a requirement.
_PRODUCT = (
    "return|throw|raise|reject|accept|render|redirect|display|hide|validate|retry|send|emit|charge|"
    "allow|cache|round|expire|block|require|respond with|reply with|mind"
)
#: A sentence that starts with one of these gives a task.
_TASK = (
    "add|build|change|create|debug|design|draft|fix|generate|implement|make|migrate|move|optimi[sz]e|"
    "parse|port|refactor|remove|rename|replace|rewrite|convert|update|write|extend|wire|set up|"
    "finish|investigate|find|sort|handle|(?:can|could|would|will) you|(?:i|we) (?:need|want)|let's"
)
#: The subjects of a rule that is worded as a statement: "commit messages must be in English".
_WORK_NOUNS = (
    r"commits?|prs?|pull requests?|branch(?:es)?|tests?|comments|docstrings|docs|changelog|code|"
    r"answers|replies|migrations|imports|dependencies|scripts|new \w+"
)

_FILLER = (
    r"(?:(?:ok(?:ay)?|also|and|but|so|oh|hey|please|pls|btw|by the way|thanks|thank you|great|good|"
    r"nice|cool|perfect|yes|yeah|actually|just|ugh|fyi|ps|important|note|one more thing|"
    r"looks good|lgtm)\b[\s,:!.—–-]*|[-*•] +|\d[.)] +)*"
)
_FOR_GOOD = (
    r"(?:from (?:now|here|this point|today) on(?:wards?| out)?|(?:going|moving) forwards?|"
    r"in (?:the )?future(?! \w+s\b)|(?:in|for) (?:all |every )?future (?:sessions?|work|tasks)|"
    r"henceforth|for (?:the )?future(?: reference)?|as a (?:general )?rule|in every session|"
    r"starting (?:now|today)(?: and for good)?|make it a habit(?: to)?)"
)
_REMEMBER = (
    r"(?:(?:always )?remember(?: this| that)?(?: for (?:next time|later|good|the future))?|"
    r"keep in mind|note for (?:next time|the future)|for future reference|"
    r"(?:new|standing|general|house|project|make it a) (?:rule|instruction)"
    r"(?: for (?:this|the) \w+)?|(?:add|save|commit) (?:this |that )?to (?:your )?memory)"
)
#: "Remember to" is about the task in hand, unless it names an occasion that comes again.
_RECURS = r" (?:always|never)| .*\b(?:whenever|(?:every|each) time|(?:before|after) (?:every|each))"
_OBJECTS = (
    r"(?:(?:no+|nope|wrong|again|stop|not that)\s*[,:;!.—–-]+\s*|no (?=use |don'?t |never )|"
    r"(?:(?:as|like) )?i(?:'ve| have)? (?:already |just |keep )?(?:told you|telling you|said)"
    r"(?: before| already| earlier| this| twice)*(?: to| that)?[\s,:—–-]+|"
    r"(?:how many times|for the \w+ time)[^,:]*[,:] *)+"
)
_COMPLAINS = (
    r"^(?:no+|nope|wrong|stop)\W*$|^(?:no\W+)?(?:that's|that is) (?:wrong|not )|^wrong \w+|"
    r"\byou\b.*\bagain\b|\byou (?:keep|forgot|used|ran|broke|didn't)\b|\b(?:told|telling) you\b|"
    r"^(?:why did you|how many times)"
)
_THIS_PROJECT = r"\b(?:in|for|on) (?:this|our) (?:repo(?:sitory)?|project|codebase|monorepo)\b"
_FOR_A_WHILE = (
    r"\b(?:for now|right now|yet|(?<!starting )today(?! on)|tonight|tomorrow|"
    r"this (?:time|once|week|morning|afternoon)|"
    r"for (?:the|a) (?:moment|time being|while|bit|sec\w*|rest)|at the moment|"
    r"temporar\w+|until|till|meanwhile|while (?:i|we)\b|next step|twice(?![:,])|"
    r"(?:in|for|on|during) (?:this|that|these|the current) "
    r"(?!repo|project|codebase|monorepo|machine)\w+)"
)
_NOT_MEANT = (
    r"\b(?:just kidding|jk|maybe|perhaps|might|not sure|i wonder|scratch that|never ?mind)\b"
)
_ASKS = (
    r"(?:what|why|how|where|which|who|is|are|does|did|should|shall|can|could|would|will|"
    r"do (?:you|we|i))\b"
)
#: Signs that some of a prompt is another's words, or words to be written somewhere.
_SECOND_HAND = (
    r"</?[a-z][\w-]*>\s*\n|</[a-z][\w-]*>|\[pasted |^(?:from|subject|user|assistant|system): |"
    r"^you are an? |^your (?:task|job|role)\b|\b(?:parent|main|calling) agent\b|"
    r"^(?:hi|hello|dear) (?:team|all|everyone|folks)\b|^\[?\d\d?:\d\d|"
    r"\b(?:the following|(?:text|message|note|email|comment) (?:above|below))\b|"
    r"\b(?:translate|summari[sz]e|proofread|rephrase|reword|think (?:of|about)) (?:this|that|it)\b|"
    r"\b(?:this|here's an?|here's the|here is an?|here is the|got an?) (?:\w+ )?"
    r"(?:e-?mail|message|text|ticket|issue|comment|review|sentence|paragraph|prompt|note|output|log)\b"
)
_REPORTED = (
    r"\b(?:says|(?<!to )say|to say(?! it\b)|wrote|writes|reads|saying|states|asked|pasted?|"
    r"(?<!\bi )(?<!already )(?<!just )said)\b"
)
_QUOTED = r"`[^`]*`|\"[^\"]*\"|“[^”]*”|«[^»]*»|(?<!\w)['‘].*?['’](?!\w)|[\"“].*"


@attrs.frozen
class Instruction:
    sentence: str
    #: True if it is said for good. False for a correction, which must come in two sessions.
    standing: bool


def find(prompt: str) -> list[Instruction]:
    """The instructions in a prompt, each in the user's own words."""
    if len(prompt) > PROMPT_LIMIT or prompt.strip().count("\n") >= _LINES_LIMIT:
        return []
    lower = prompt.lower().replace("’", "'")
    words = f" {' '.join(word.strip('.,:;!—–-*') for word in lower.split())} "
    if ", not " not in lower and not any(f" {sign}" in words for sign in _SIGNS.split("|")):
        return []
    sentences = list(_sentences(_own_lines(prompt)))
    plain = [text for _, text in sentences]
    if re.search(f"(?m){_SECOND_HAND}", "\n".join(plain)) or _has(plain, _NOT_MEANT):
        return []
    found = []
    for number, (typed, text) in enumerate(sentences):
        others = [other[_end(_FILLER, other) :] for other in plain[:number] + plain[number + 1 :]]
        # "Just for today." limits the sentence before it.
        limits = [text, *(other for other in plain[number + 1 :][:1] if len(other.split()) < 6)]
        if "?" in text or len(text) > _SENTENCE_LIMIT or _has(limits, _FOR_A_WHILE):
            continue
        if reading := _read(text, others):
            start, standing = reading
            sentence, is_own = typed[start:], not _has([text[:start], *others], _REPORTED)
            if is_own and stances(sentence):  # "Never do that again" has no stance.
                found.append(Instruction(sentence, standing))
    return found


def _own_lines(prompt: str) -> str:
    """The prompt without code blocks, quoted lines, and what a line ending in a colon opens."""
    kept = []
    for line in re.sub(r"(?s)(```|~~~|\"\"\").*?(?:\1|$)", "\n", prompt.strip()).splitlines():
        if not re.match(r"\s*(?:[>|$+]|//|#+ )|\t| {4}", line):
            kept.append(line.strip())
    text = re.sub(
        rf"(?im)^({_FILLER}(?:{_REMEMBER}|{_FOR_GOOD}):)\n+(?:[-*] )?", r"\1 ", "\n".join(kept)
    )
    return re.split(r"(?m)(?<=:)$|^-{3,}$", text)[0]


def _sentences(text: str) -> Iterator[tuple[str, str]]:
    """Each sentence as typed, and at the same length in lower case with its quotations blanked."""
    plain = re.sub(f"(?s){_QUOTED}", lambda quoted: "_" * len(quoted[0]), text).replace("’", "'")
    plain = "".join(letter.lower()[0] for letter in plain)
    for found in re.finditer(r"\S.*?(?:(?<!e\.g)(?<!i\.e)(?<!etc)[.!?]+(?=\s)|(?=\n)|$)", plain):
        yield text[found.start() : found.end()], found[0]


def _read(text: str, others: list[str]) -> tuple[int, bool] | None:
    """Where the instruction starts in a sentence, and whether it is said for good."""
    opened = _end(_FILLER, text)
    start = _end(_FILLER, text, _end(_OBJECTS, text, opened))
    body = text[start:]
    if re.match(_ASKS, body):
        return None
    in_task = _has(others, rf"^(?:{_TASK})\b(?! changes)|\b(?:should|must|needs? to)\b")
    if (remembered := _remembered(body, in_task)) is not None:
        return start + remembered, True
    if (said := _for_good(body)) is not None:
        return start + said, True
    about_project = bool(re.search(_THIS_PROJECT, body))
    order = body[_end(rf"{_THIS_PROJECT}[,:]? *", body) :]
    in_task = in_task or bool(re.search(rf"\bso (?:please )?(?:{_TASK}|drop)\b", body))
    if (in_task and not about_project) or _has(others, _FOR_A_WHILE):
        return None
    corrects = start > opened or _has(others, _COMPLAINS)
    if _is_habit(order, about_project):
        return start, not corrects
    return (start, False) if _is_correction(order, corrects or about_project) else None


def _remembered(body: str, in_task: bool) -> int | None:
    """Where the thing to remember starts, after "remember:" or the like."""
    found = re.match(rf"{_REMEMBER}(?: *(:|[—–]|- )|,| that| to(?={_RECURS})|(?= ))\s*", body)
    if not found:
        return None
    rest = body[found.end() :]
    if re.match(rf"(?:{_FOR_GOOD},? )?(?:always |never |don'?t |do not )?(?:{_PRODUCT})\b", rest):
        return None
    is_requirement = re.search(r"\b(?:should|must|has to|needs? to)\b", rest) and not _is_order(
        rest
    )
    if found[1] or found[0].endswith(" to "):
        return None if in_task and is_requirement else found.end()
    is_fact = re.match(
        r"(?:we|i) (?:always |never |only |don't )?(?:use|prefer|deploy|run|keep|squash)\b|"
        r"(?!when|how|what|the time|me )(?:\S+ ){1,4}"
        r"(?:is|are|uses?|runs?|lives?|needs|requires)\b",
        rest,
    )
    if _is_habit(rest, False) or (not in_task and not is_requirement and is_fact):
        return found.end()
    return None


def _for_good(body: str) -> int | None:
    """Where an order with "from now on" or the like starts."""
    if found := re.search(rf"(?:^|[,;—–] *|- |\b(?:and|but) ){_FILLER}({_FOR_GOOD})[,:]? *", body):
        # After another clause, "so that" or "to say" would make it a part of the task.
        is_own_clause = not re.search(r"\b(?:that|so|say|if)\b[ ,]*$|:", body[: found.start(1)])
        if is_own_clause and _is_order(body[found.end() :]):
            return found.start(1)
    is_task = re.match(rf"(?:{_TASK})\b(?! sure| you to)", body) and not re.search(
        _WORK_NOUNS, body
    )
    is_purpose = re.search(r"\bso (?:that )?(?:it|we|they|the)\b|\b(?:it|they)'ll\b", body)
    return (
        0
        if re.search(rf"\b{_FOR_GOOD}\b", body) and _is_order(body) and not (is_task or is_purpose)
        else None
    )


def _is_order(text: str) -> bool:
    """Whether a clause tells the agent, and not the program that it writes, what to do."""
    text = text[_end(r"(?:when(?:ever)?|before|after|if|every time|for|in)\b[^,]*, *", text) :]
    addressed = (
        r"(?:please |just |let's |(?:i want|i'd like|i need) you to |make sure (?:to|you) |"
        r"(?:you|we)(?: should| must| need to| have to| will|'ll| are to| can| may)? |"
        r"i (?=prefer))*"
    )
    text = text[_end(addressed, text) :]
    marked = _end(r"(?:(?:always|never|only|ever|not|don'?t|do not|no more|no|please) )*", text)
    if re.match(rf"(?:{_PRODUCT})\b|\w+ (?:should|must|will|is|are|can)\b", text[marked:]):
        return _is_about_work(text)
    return bool(marked or re.match(rf"(?:{_WORK}|{_GENERAL})\b(?!-)", text)) or _is_about_work(text)


def _is_about_work(text: str) -> bool:
    subject = rf"(?:i want )?(?:(?:all|every|each|the|our|any|your) )*(?:\w+ )?(?:{_WORK_NOUNS})\b"
    verbs = r"should|must|needs?|ha(?:ve|s) to|go(?:es)?|gets?|are|live|use|in|\w+ed"
    verb = rf"(?: \w+){{0,2}} (?:{verbs})\b"
    placed = r"(?:\S+ ){1,3}(?:go(?:es)?|lives?|belongs?) (?:in|into|under) \S*[/_]"
    return bool(re.match(rf"{subject}{verb}(?! (?:{_PRODUCT})\b)|{placed}", text))


def _is_habit(text: str, about_project: bool) -> bool:
    """Whether it is "always" or "never" with something that an agent does."""
    verbs = f"{_WORK}|{_GENERAL}" if about_project or re.search(_AT_WORK, text) else _WORK
    lead = (
        r"(?:please |(?:you|we)(?: should| must)? |(?:i want|i need) you to |"
        r"make sure (?:to|you) )*"
    )
    occasion = rf"(?:when(?:ever)?|before|after|every time|each time) (?:you|{_DOING})\b[^,]*, *"
    always = r"(?:always|never(?:,? ever,?)?|(?:don'?t|do not) ever) "
    opening = rf"(?:{occasion})?{lead}{always}|(?=whenever|every time|each time){occasion}{lead}"
    return bool(
        re.match(rf"(?:{opening})(?!{_PRODUCT}|run (?:into|out)|use of)(?:{verbs})\b", text)
    )


_DOING = "committing|pushing|merging|releasing|deploying|editing|adding|writing|running|opening"
_AT_WORK = rf"\b(?:(?:before|after|when(?:ever)?|time) (?:you|{_DOING})|{_WORK_NOUNS}|git)\b"


def _is_correction(text: str, corrects: bool) -> bool:
    """Whether it says which way to work, and either objects or sets one way against another."""
    if re.search(
        r"\b(?:use|write|not|of) an? |\b(?:line|variable|function|loop)\b|: | \d+\b", text
    ):
        return False  # "Use a set, not a list" is about the code in hand.
    if re.fullmatch(r"(?:don'?t |do not )?\w+(?: it| that| them)?\W*", text):
        return False  # "No, commit it" is about this moment.
    order = rf"(?:we |you should |it's )?(?:only |don'?t |do not |not to )?(?:{_WORK})\b"
    contrast = r"\b(?:not|never|instead|rather than)\b|^(?:don'?t|do not) [^,;]*[,;] *use\b"
    if re.match(
        r"(?:stop|quit) (?:using|running|committing|pushing|editing|adding|touching)", text
    ):
        return True
    if re.match(order, text):
        return corrects or bool(re.search(contrast, text))
    return corrects and bool(
        re.fullmatch(r"(?:it's )?\S+(?: \S+)?,? (?:not|never) \S+( \S+)?", text)
    )


def _end(pattern: str, text: str, start: int = 0) -> int:
    """Where `pattern` ends if it stands at `start`, and otherwise `start`."""
    found = re.compile(pattern).match(text, start)
    return found.end() if found else start


def _has(sentences: list[str], pattern: str) -> bool:
    return any(re.search(pattern, sentence) for sentence in sentences)
