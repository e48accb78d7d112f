"""Mask keys, tokens and passwords: those of a known shape, and those that a label or a command gives away.

Every pattern reads a bounded stretch from where it starts, so the time is linear. Each is compiled only when one of
its cues is in the text, which keeps a plain capture fast.
"""

import re
from collections.abc import Collection, Iterator

from .secret_labels import Span, is_placeholder, labelled_secrets, placed_secrets

MASK = "[masked]"

_BREAK = (
    r"(?:[\s>\"',+]|\\{1,2}[rn]){0,40}"  # Between the lines of a key that is quoted, in prose or in code.
)
_ARGUMENT = r"(?:(?P<quote>[\"'])|(?![-\"']))(?P<secret>(?(quote)[^\n\"']|[^\s\"'`]){3,200})"
_SAME_COMMAND = r"\b(?:[^\n|;&]|(?<=\\)\n){0,300}?\s"

# The group `secret` is what gets masked.
_SHAPES: tuple[tuple[tuple[str, ...], str], ...] = (
    (
        ("private key",),
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        rf"(?:{_BREAK}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,100}}){{0,4}}"
        rf"(?:{_BREAK}(?:[A-Za-z0-9+/=]|\\/){{16,}}+)++"
        rf"(?:(?:{_BREAK}[A-Za-z0-9+/=]{{1,15}}+){{0,2}}{_BREAK}-----END [A-Z0-9 ]{{0,40}}-----)?)",
    ),
    (
        ("sk-",),
        r"(?<![\w-])(?P<secret>sk-(?:ant-|proj-|(?=[\w-]{0,200}(?:\d[A-Za-z]|[A-Za-z]\d)))[\w-]{16,})",
    ),
    (("k_live_", "k_test_", "whsec_"), r"\b(?P<secret>(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,})"),
    (("akia", "asia"), r"\b(?P<secret>A[KS]IA[A-Z0-9]{16})\b"),
    (("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"(?P<secret>gh[pousr]_[A-Za-z0-9]{20,})"),
    (("github_pat_", "glpat-", "pypi-ag"), r"(?P<secret>(?:github_pat_|glpat-|pypi-Ag)[\w-]{20,})"),
    (("xox", "xapp-"), r"\b(?P<secret>(?:xox[abceprs]|xapp)-[A-Za-z0-9-]{10,})"),
    (("hooks.slack.com",), r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<secret>[\w/]{20,})"),
    (("/api/webhooks/",), r"/api/webhooks/\d{1,30}/(?P<secret>[\w-]{30,})"),
    ((":aa",), r"(?<=\d{8}:)(?P<secret>AA[\w-]{30,})"),
    (("aiza", "ya29."), r"\b(?P<secret>(?:AIza|ya29\.)[\w-]{30,})"),
    (("hf_", "npm_", "gsk_", "xai-", "r8_"), r"\b(?P<secret>(?:hf_|npm_|gsk_|xai-|r8_)[A-Za-z0-9]{30,})"),
    (("nck_", "age-secret-key-"), r"\b(?P<secret>(?:nck_|AGE-SECRET-KEY-)[\w-]{30,})"),
    (
        ("dop_v1_", "shpat_", "lin_api_", "ntn_", "sbp_", "dckr_pat_", "pplx-", "tskey-", "hvs.", "gocspx-"),
        r"\b(?P<secret>(?:dop_v1_|shpat_|lin_api_|ntn_|sbp_|dckr_pat_|pplx-|tskey-|hvs\.|GOCSPX-)[\w-]{20,})",
    ),
    (("sg.",), r"\b(?P<secret>SG\.[\w-]{16,200}\.[\w-]{16,})"),
    (("eyj",), r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,})"),
    (("sig=", "signature="), r"(?i)\b(?:sig|signature)=(?P<secret>[\w+/%=-]{24,})"),
    (("bearer ",), r"(?i)\bbearer {1,5}(?P<secret>(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16,}=*)"),
    (
        ("authorization",),
        r"(?i)authorization[\\\"'*`\]]{0,4} {0,3}[:=,][\\\"'*` ]{0,6}(?:basic|bearer|token|bot|api-?key|key|ssws) {1,3}"
        r"(?P<secret>(?-i:(?![A-Z]?[a-z_-]{1,40}\b|[A-Z_]{1,40}\b))[\w.~+/:|-]{8,}=*)",
    ),
    (
        ("://",),
        r"://[^\s/:\"'<>]{0,100}:(?!\d{1,5}[/?#,\"')\]])(?P<secret>[^\s\"<>]{3,200}?)"
        r"@(?=[\w.\[\]${}-]{1,255}+(?![^\s/?\"'<>]{0,100}@))",
    ),
    (("://",), r"://(?P<secret>(?=\w{0,100}\d)\w{24,200})(?::[\w-]{0,20})?@"),
    (
        ("curl", "http"),
        rf"\b(?:curl|https?(?= )){_SAME_COMMAND}(?:-u|--user|--proxy-user|-a|--auth)[ =]?[\"']?[^\s:]{{0,100}}:"
        r"(?P<secret>(?!//)[^\s\"'`]{3,200})",
    ),
    (
        ("mysql", "mariadb", "7z"),
        rf"\b(?:mysql[a-z]{{0,8}}|mariadb(?:-dump)?|7z){_SAME_COMMAND}-p(?!\d+:){_ARGUMENT}",
    ),
    (("sshpass",), rf"\bsshpass -p ?{_ARGUMENT}"),
    (
        ("login", "mongo"),
        rf"\b(?:(?:docker|podman|az|oc|cf|registry) login|mongo(?:sh|dump|restore)){_SAME_COMMAND}-p {_ARGUMENT}",
    ),
    (
        ("htpasswd -",),
        rf"\bhtpasswd -[A-Za-z]{{0,5}}b[A-Za-z]{{0,5}}(?: [^\s|;&]{{1,200}}){{1,2}} {_ARGUMENT}",
    ),
    (("chpasswd",), r"\becho [\"']?[\w.-]{1,40}:(?P<secret>[^\s\"']{3,200})[\"']? ?\| ?(?:sudo )?chpasswd"),
    (("redis-cli",), rf"\bredis-cli{_SAME_COMMAND}-a {_ARGUMENT}"),
    (("zip", "sqlcmd"), rf"\b(?:(?:un)?zip|sqlcmd){_SAME_COMMAND}-P {_ARGUMENT}"),
    (
        ("-stdin", "sudo -s", "-with-token"),
        rf"\becho (?:-n )?{_ARGUMENT}[\"']? ?\|[^\n]{{0,200}}?(?:-stdin|sudo -S|-with-token)",
    ),
    (
        ("recovery code", "backup code"),
        r"(?i)\b(?:recovery|backup) codes?(?:\*\*)?(?::| is| are)(?:\*\*)?\s{1,4}"
        r"(?P<secret>(?:(?:, | |\b)(?=[a-z-]{0,40}\d)[a-z0-9-]{8,40}){1,20})",
    ),
    (("identified ",), r"(?i)\bidentified (?:with \w{1,40} )?by '(?P<secret>[^\n']{3,200})'"),
)


def mask_secrets(text: str, keep: Collection[str] = ()) -> str:
    """Put a mask in place of each secret but those in `keep`.

    The text has as many lines as before, and masking it again changes nothing.
    """
    if "\\_" in text:  # Markdown that was made from a document has its underscores escaped.
        text = "\n".join(_masked_if_escaped(line, keep) for line in text.split("\n"))
    return _masked(text, keep)


def secrets_in(text: str) -> set[str]:
    return {form[start:end] for form in {text, text.replace("\\_", "_")} for start, end in _spans(form)}


def _masked_if_escaped(line: str, keep: Collection[str]) -> str:
    plain = line.replace("\\_", "_")
    return masked if plain != line and (masked := _masked(plain, keep)) != plain else line


def _masked(text: str, keep: Collection[str]) -> str:
    parts, done = list[str](), 0
    for start, end in _spans(text):
        if text[start:end] in keep:
            continue
        if start >= done:
            parts += [text[done:start], MASK]
        parts.append("\n" * text.count("\n", max(start, done), end))
        done = max(done, end)
    return "".join(parts) + text[done:]


def _spans(text: str) -> list[Span]:
    lowered = text.replace("İ", "i").lower()  # The one letter whose lower case is longer.
    finders = (_shaped_secrets, labelled_secrets, placed_secrets)
    return sorted(span for find in finders for span in find(text, lowered))


def _shaped_secrets(text: str, lowered: str) -> Iterator[Span]:
    for cues, pattern in _SHAPES:
        if any(cue in lowered for cue in cues):
            found = re.finditer(pattern, text, re.ASCII)  # So that a key may follow Chinese without a space.
            yield from (one.span("secret") for one in found if not is_placeholder(one["secret"]))
