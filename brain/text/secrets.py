"""Keys and tokens are masked before a capture is written anywhere."""

import re

MASK = "[masked]"
# What follows a label may only describe the secret: "required!", "8-characters", "refreshed-every-24-hours".
_WORDS = (
    r"[a-z]+[!.,]|\d{1,3}-[a-z]+|[a-z]+-(?:every|after|within|for)(?:-(?:[a-z]+|\d{1,3}))+"
    r"|sk-(?!ant-|proj-)[a-z]+(?:-(?:[a-z]{2,12}|[A-Z]{2,4}))+"
)

# Each pattern is compiled only when one of its cues is in the text, which keeps a plain capture fast.
# The group `secret` is what gets masked.
_PATTERNS: tuple[tuple[tuple[str, ...], str], ...] = (
    (
        ("private key",),
        r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:[\w\s+/=:,\\]|-(?!----)){0,16000}(?:-----END [A-Z ]{0,40}-----)?)",
    ),
    (("sk-",), r"(?<![\w-])(?P<secret>sk-(?:ant-|proj-|(?=[\w-]{0,200}[A-Z0-9]{2}))[\w-]{16,})"),
    (("k_live_", "k_test_", "whsec_"), r"\b(?P<secret>(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,})"),
    (("akia", "asia"), r"\b(?P<secret>A[KS]IA[A-Z0-9]{16})\b"),
    (("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"\b(?P<secret>gh[pousr]_[A-Za-z0-9]{20,})"),
    (("github_pat_", "glpat-", "pypi-ag"), r"\b(?P<secret>(?:github_pat_|glpat-|pypi-Ag)[\w-]{20,})"),
    (("xox", "xapp-"), r"\b(?P<secret>(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,})"),
    (("hooks.slack.com",), r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})"),
    (("aiza", "ya29."), r"\b(?P<secret>(?:AIza|ya29\.)[\w-]{30,})"),
    (("hf_", "npm_", "gsk_", "xai-"), r"\b(?P<secret>(?:hf_|npm_|gsk_|xai-)[A-Za-z0-9]{30,})"),
    (("nck_",), r"\b(?P<secret>nck_[\w-]{30,})"),
    (
        ("dop_v1_", "shpat_", "lin_api_", "ntn_", "sbp_", "dckr_pat_", "pplx-", "tskey-", "hvs.", "gocspx-"),
        r"\b(?P<secret>(?:dop_v1_|shpat_|lin_api_|ntn_|sbp_|dckr_pat_|pplx-|tskey-|hvs\.|GOCSPX-)[\w-]{20,})",
    ),
    (("accountkey=", "sig=", "signature="), r"(?i)\b(?:accountkey|sig|signature)=(?P<secret>[\w+/%=-]{24,})"),
    (("sg.",), r"\b(?P<secret>SG\.[\w-]{16,}\.[\w-]{16,})"),
    (("eyj",), r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})"),
    (("bearer ",), r"(?i)\bbearer +(?P<secret>(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16,}=*)"),
    (("basic ",), r"(?i)authorization: *basic +(?P<secret>[A-Za-z0-9+/]{8,}=*)"),
    (("://",), r"://[^\s/:@]{0,100}:(?P<secret>[^\s/@$<{][^\s/@]{2,200})@"),
    (
        ("key", "secret", "token"),
        r"(?i)(?:(?:api|access|secret|private|auth)[_ -]?key|secret|token)[\"'`]? {0,3}(?:[:=]|is) {0,3}[\"'`]?"
        r"(?P<secret>(?=[\w+/=.-]{0,200}\d)(?=[\w+/=.-]{0,200}[a-z])[\w+/=-][\w+/=.-]{14,}[\w+/=-])",
    ),
    (
        ("passw", "passphrase"),
        r"(?i)pass(?:word|wd|phrase)[\"']? {0,3}[:=] {0,3}[\"']?"
        r"(?P<secret>(?![$<{\[])(?=[^\s\"']{0,100}[\d!@#%^&*])[^\s\"']{6,})",
    ),
    (
        ("password", "passphrase"),
        r"(?i)(?:pass(?:word|phrase)(?: for(?: \S{1,40}){1,4}?)? (?:is|was)(?: now)?:?|--password) [\"'`]?"
        r"(?P<secret>(?![$<{\[])(?=\S{0,100}[a-z])(?=\S{0,100}[\d@#%^&*])[^\s\"'`]{6,200}[^\s\"'`.,;])",
    ),
)


def mask_secrets(text: str) -> str:
    lowered = text.lower()
    for cues, pattern in _PATTERNS:
        if any(cue in lowered for cue in cues):
            text = re.sub(pattern, _masked, text)
    return text


def _masked(match: re.Match[str]) -> str:
    if re.fullmatch(_WORDS, match["secret"]):
        return match[0]
    start, end = match.span("secret")
    return (
        match.string[match.start() : start]
        + MASK
        + "\n" * match["secret"].count("\n")
        + match.string[end : match.end()]
    )
