"""The standing instructions that a person plainly laid down in one of their turns.

A false rule misleads every later run, and a missed one is still found in its conversation. So a sentence
counts only if it says that it lasts, is the person's own, and can be understood alone.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ....text.fences import without_fenced
from ....text.sentences import sentences
from ....text.terms import content_words
from ....text.tokens import estimate_tokens

_LONGEST_RULE_TOKENS = 75
_LONGEST_SENTENCE = 1000
_LONGEST_CASUAL_TURN = 1500
"""A longer turn is the brief for one job, or a paste: its "always" and "never" end with that job."""

_QUOTED = re.compile(
    r'"[^"\n]*"|“[^”\n]*”|«[^»\n]*»|„[^“\n]*“|「[^」\n]*」|(?<!\w)\'[^\'\n]*\'(?!\w)|`[^`\n]*`'
)
_OPENER = re.compile(
    r"(?i)(?:[-*•]\s+|\d{1,2}[.)]\s+)?"
    r"(?:(?:and|also|but|so|oh|ok(?:ay)?|yes|yeah|btw|by the way|just|again|please|pls|no,|note:"
    r"|important:|(?:one more|another) thing[,:]|и|а|но|да|нет,|ещ[её]|также|кстати|пожалуйста|важно:"
    r"|(?:note|keep in mind) that|fyi),?\s+|あと、?)*"
)
_START = (
    r"^(?:(?:when|whenever|before|after|while|for|in|if you|as)\b[^,;]{2,120}, |(?:use|run|keep|write"
    r"|make sure)\b[^;]{2,120}, "
    r"|remember(?: that|[,:])? |i told you(?: to|,)? )?(?:(?:also|please|just|first) )*"
)
"""The start of a sentence's main clause."""
_OUGHT = (
    r"(?:(?:you|we) (?:should|must|need to|have to|want to) |make sure (?:to |you |we )|remember to "
    r"|i want you to )"
)
_AN_ACT = (
    r"(?!(?:mind|the|an?|been|have|had|get(?! my)|got|see|seem|work(?! in)|knew|thought|said|saw|did|on|in|at|up"
    r"|here|there|happy|glad|good|great|nice|true|false|null|again|ever|give up|say never|i|we|you|it|they|that|no"
    r"|seen|done|heard|ran|made|found|went|came|written|understood|same|error|empty|really)\b)"
    r"[a-z]+(?<!ed)(?<!ing)(?<![^su]s) [^\s—-]"
)
_ORDER_IN_RUSSIAN = (
    r"(?:\w{2,}[аяую]й|\w*(?:пиши|проси|води|носи|храни|говори|держи|ставь)|смотри|следи|ищи|бери|жди|клади|лезь"
    r"|правь|пуш[ьи]|комм?ит[ьи]|мерд?жи|деплой)(?:те)?(?:с[яь])?\b"
)
"""An imperative. Its other endings are also those of nouns, adjectives and reports."""
_LASTING = re.compile(
    rf"(?i){_START}(?:from now on|from here on|henceforth|as a (?:general )?rule|rule:|going forward"
    rf"|in (?:the )?future"
    r"|next time)\b,?(?! (?:i|we)(?:'ll| will| might| may| can| could| plan| would)"
    r"| (?:it|this|that|there|the|an?|with|users?|zone|versions?|releases?|(?:add )?support)\b) \w"
    rf"|^{_AN_ACT}.* (?:from now on|going forward)\W*$"
    r"|\b(?:ab jetzt|ab sofort|von nun an|désormais|dorénavant|à partir de maintenant|a partir de (?:ahora|agora)"
    r"|de ahora en adelante|d'ora in poi)\b|^i prefer .*, remember (?:that|this)\W*$"
    r"|\bзапомни(?:те)?(?:[,:]| [—–-]| что| на будущее) \w|^правило: \w"
    r"|\b(?:впредь|отныне|с этого момента|на будущее|в дальнейшем|в следующий раз)\b"
    rf".*\b(?:{_ORDER_IN_RUSSIAN}|(?:всегда|никогда|используем|пишем)\b)"
    r"|(?:以[后後]|今[后後]|[从從][现現]在(?:开始|開始|起))[，, ]?(?:都|[请請]|不要|[别別]|一律|[记記]得)"
    r"|(?:今後|これからは|次から)は?、?.*(?:ください|して|ないで|しろ)\W*$|앞으로는? .*(?:줘|세요|지 ?마)\W*$"
)
_AT_EACH_STEP = r"(?:after|before) (?:each|every) (?:\w+ )?(?:change|commit|edit|push|task|step|pr|release)\b"
_EVERY_TIME = re.compile(
    rf"(?i){_START}(?:{_OUGHT}?(?:always|never(?: ever)?|do(?:n['’]?t| not) ever) {_AN_ACT}"
    r"|we (?:always|never) (?:use|commit|push|merge|deploy|want) "
    r"|stop (?:asking|adding|using|telling|apologi[sz]ing) |do(?:n['’]?t| not) (?:keep \w+ing|ask me) )"
    r"|^(?:use|run|keep|write|prefer|make sure)\b[^;]{2,120}, never \S|^we use \S+,? not \S+\W*$"
    rf"|^do(?:n['’]?t| not) (?:{_AN_ACT}.* ever\W*$"
    r"|(?:commit|push|merge|deploy)\b.* (?:unless i|without (?:my|asking))\b)"
    rf"|^{_AN_ACT}.*(?:, always|{_AT_EACH_STEP})\W*$"
    rf"|^(?:(?:whenever|every time|any time) you (?!need|want)[^,]+|{_AT_EACH_STEP}[^,]*), "
    rf"(?:please |make sure to )?{_AN_ACT}"
    r"|^(?:(?:in|for) this (?:repo|repository|project|codebase),? (?:we )?|remember(?: that|,)? we )(?:use"
    r"|prefer|do(?:n['’]?t| not)) "
    r"|^i (?:always|generally|usually) (?:prefer|want you to) |^(?:answer|reply"
    r"|respond) (?:to me )?(?:only )?in (?-i:[A-Z]\w+)\W*$"
    r"|^(?:bitte )?(?:\w+e|nimm|mach|schreib|bitte) (?:bitte )?(?:immer|nie|niemals) "
    r"|^n(?:e |')\w+ jamais |^\w+(?:e|ez) toujours |^nunca \w+[ae]s "
    rf"|\b(?:всегда|никогда(?: больше)? не|больше не) (?:сначала |сам |мне )?{_ORDER_IN_RUSSIAN}"
    rf"|^(?:не )?{_ORDER_IN_RUSSIAN}(?: всегда\b|.* (?:всегда|никогда)\W*$)"
    rf"|^(?:после|перед) кажд\w+ (?:изменени|коммит|правк|пуш|задач)\w+,? {_ORDER_IN_RUSSIAN}"
    r"|^(?:(?:(?:нужно|надо|ты должен) )?(?:всегда|никогда не)|перестань|хватит|не надо больше) \w{3,}ть \w"
    r"|^(?:отвечай|говори|общайся|пиши мне)(?: мне| со мной)?(?: только)? (?:на \w+ском|по-\w+ски)\b"
    r"|^в этом (?:проекте|репозитории),? (?:мы )?(?:не )?используем "
    r"|永[远遠](?:不要|[别別])|[请請](?:始[终終]|一律|[总總]是)|(?:常に|二度と).*(?:ください|ないで)\W*$|の[はを]?やめて"
)
_ASKS_FOR_A_RULE = re.compile(
    r"(?i)(?:(?:create|make|add|write) (?P<rule>a (?:new |cursor )?rule)|(?:add|put) (?:a note )?(?:to"
    r"|in) @?(?:claude|agents)\.md)"
    r" (?:that|to|saying)(?: (?:specifies|says|states|record|remember))?(?: that| to"
    r"| what we (?:just )?learned (?:re|about))? "
    r"(?=.*\b(?:always|never|instead of)\b)"
)
_KEEP_THAT = re.compile(
    r"(?i)^(?:(?:record|save|add|write|keep) (?:this|that|it)(?: down)? (?:as a (?:\w+ )?rule|(?:to"
    r"|in) (?:your )?memory)"
    r"|remember (?:this|that)(?: for (?:the future|next time))?\W*$|(?:add|make|create"
    r"|write) a (?:\w+ )?rule\b.*\bthis\b)"
)
_NOT_ASSERTED = re.compile(
    r"(?i)[?？]\W*$|^no\b|^(?:why|how|what|when did|should|shall|do (?:we|you)|does|did|is|are|can (?:we|i))\b"
    r"|\b(?:imagine|suppose|what if|let'?s say|pretend|hypothetically|maybe|perhaps|not sure|for example|e\.g\.)"
    r"|\b(?:said|says|wrote|writes|(?<!^i )told|reads|claims)\b|\b(?:for now|today|this time|this (?:task|session"
    r"|pr|branch))\b"
    r"|(?:^|[,;] )(?:if|unless|once|assuming) (?!you\b)|\b(?:если|wenn|falls|si)\b|如果|假如"
    r"|^(?:почему|зачем|может|а что)\b|\b(?:допустим|предположим|представь|например|возможно|наверное|сказал\w?"
    r"|говори[тл]\w?|пишет|написано|сегодня|на этот раз|в этой (?:задаче|ветке))\b"
)
_OF_THE_PROGRAM = re.compile(
    r"(?i)\b(?:always|never) (?:show|display|render|hide|redirect|return(?! to))\b(?! me| your)"
    r"|^(?:when|whenever|after|before) (?:(?:the |an? )?users?|i (?:click|press|tap))\b"
    r"|\b(?:всегда|не) (?:показыва|отобража|скрыва|возвраща)\w+\b(?! мне)"
)
"""What the program that is being written should do is part of one job."""
_POINTS_ELSEWHERE = re.compile(
    r"(?i)(?:\b(?:always|never|ever|don['’]?t|do not|on,?|time,?|future,?|forward,?) |^)\w+ (?:\w+ )?"
    r"(?:it|them|so|both|(?:this|that|these|those)(?! (?:repo|repository|project|codebase)))\b"
    r"|\b(?:the (?:former|latter|above|same)|(?:first|second|other) one|like (?:this|that)|this way)\b|:\W*$"
    r"|\b(?:так|это|этого|его|её)\b|[这這那][样樣]|^(?:それ|これ|そう)(?!から)"
)
_INTRODUCES_RULES = re.compile(
    r"(?i)\b(?:rules?|remember|preferences?|conventions?|from now on|going forward"
    r"|правил[оа]|запомни(?:те)?|на будущее|впредь)\b"
)
_INTRODUCES_A_TEXT = re.compile(
    r"(?i)(?:translate|proofread|summari[sz]e|rephrase|reword|here(?:['’]s| is| are)|переведи|перескажи|вычитай|вот)\b"
)
"""Often with no colon after it."""
_EVERYWHERE = re.compile(
    r"(?i)\b(?:(?:all|any)(?: of)?(?: my| our)?|every) (?:projects?|repos?|repositor(?:y|ies))\b|\bglobal rule\b"
    r"|in allen Projekten|(?:во|для) всех (?:моих )?проект|в любом проекте"
    r"|所有(?:的)?(?:项目|專案)|(?:すべて|全て)のプロジェクト"
)


class Rule(NamedTuple):
    words: str
    """A span of the turn."""
    everywhere: bool
    """The person said that it holds in every project."""


def standing_rules(turn: str) -> list[Rule]:
    said = list(_own_sentences(turn))
    casual = sum(len(sentence) for sentence, _ in said) <= _LONGEST_CASUAL_TURN
    rules = []
    for (sentence, introduced), (following, _) in zip(said, [*said[1:], ("", False)], strict=False):
        if len(sentence) > _LONGEST_SENTENCE:
            continue
        asked = _ASKS_FOR_A_RULE.match(sentence)
        clause = sentence[asked.end() if asked else 0 :]
        bare = _QUOTED.sub("X", clause)
        asked_to_keep = bool(_KEEP_THAT.match(following))
        is_a_rule = _LASTING.search(bare) or (casual and _is_for_every_time(bare))
        if (asked_to_keep or ((asked or is_a_rule) and not introduced)) and _stands_alone(clause, bare):
            everywhere = _EVERYWHERE.search(f"{bare} {following if asked_to_keep else ''}")
            # What follows "make a rule about" need not be a sentence, and is then understood only with that.
            words = sentence[asked.start("rule") :] if asked and asked["rule"] and not is_a_rule else clause
            rules.append(Rule(words, bool(everywhere)))
    return rules


def _is_for_every_time(bare: str) -> bool:
    return bool(_EVERY_TIME.search(bare)) and not _OF_THE_PROGRAM.search(bare)


def _own_sentences(turn: str) -> Iterator[tuple[str, bool]]:
    """Each sentence outside pastes and block quotes, and whether it was introduced as a text to work on."""
    introduced = False
    prose = "\n".join(
        line for line in without_fenced(turn).split("\n") if not re.match(r"\s*>| {4}|\t", line)
    )
    # A quotation can run over several sentences, so each is blanked before they are split.
    blanked = re.sub(
        r'"[^"]{0,2000}"|“[^“”]{0,2000}”|«[^«»]{0,2000}»', lambda found: "x" * len(found[0]), prose
    )
    position = 0
    for sentence in sentences(blanked.replace("\u3000", "\n")):  # Typed Japanese ends one with a wide space.
        start = blanked.index(sentence, position)
        position = start + len(sentence)
        opener = _OPENER.match(sentence)
        lead, colon, _ = re.sub(r"`[^`]*`", "", sentence[opener.end() if opener else 0 :] + " ").partition(
            ": "
        )
        opens = colon or _INTRODUCES_A_TEXT.match(lead)
        introduced = introduced or (bool(opens) and not _INTRODUCES_RULES.search(lead))
        yield prose[start + (opener.end() if opener else 0) : position], introduced


def _stands_alone(sentence: str, bare: str) -> bool:
    if estimate_tokens(sentence) > _LONGEST_RULE_TOKENS or len(content_words(sentence)) < 2:
        return False
    return not _NOT_ASSERTED.search(bare) and not _POINTS_ELSEWHERE.search(bare)
