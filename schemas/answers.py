"""What `ask` and `research` return, and what a model is asked for."""

import datetime

from pydantic import BaseModel, Field


class Quotation(BaseModel):
    path: str
    heading: str = ""
    quote: str
    """Checked to be in the passage, word for word."""
    link: str
    date: datetime.date | None = None
    replaced_by: str | None = None
    page: int | None = None


class Answer(BaseModel):
    question: str
    known: bool
    """False when the vault does not know."""
    answer: str | None
    """None without a model: the citations are then the passages themselves."""
    citations: list[Quotation]
    saved: str | None = None
    tokens: int = 0
    notice: str | None = None


class Reading(BaseModel):
    """What to open, chosen from the catalog."""

    paths: list[str] = Field(description="Up to five paths from the catalog that may hold the answer.")
    queries: list[str] = Field(description="Up to two searches, in words that the notes would use.")


class Evidence(BaseModel):
    quote: str = Field(description="A span of the passage, copied exactly.")
    # A short field comes last: some models end a list after an item that ends in long text.
    passage: int = Field(description="The number of that passage.")


class _Sentence(BaseModel):
    text: str = Field(description="One short sentence of the answer.")


class Statement(Evidence, _Sentence):
    pass


class Drafted(BaseModel):
    statements: list[Statement] = Field(description="At most five; none if the passages do not answer.")


class Leads(BaseModel):
    queries: list[str] = Field(description="Up to five searches; none if the passages are enough.")


class Finding(BaseModel):
    text: str
    evidence: list[Evidence]


class ResearchSection(BaseModel):
    heading: str
    findings: list[Finding]


class ResearchNote(BaseModel):
    sections: list[ResearchSection]
    unknown: list[str]
