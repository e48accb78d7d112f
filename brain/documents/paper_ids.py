"""A paper's id, as people write it, and the address that stands for it."""

import re
from urllib.parse import quote

ARXIV_ID = r"(?:\d{4}\.\d{4,5}|[a-zA-Z.-]+/\d{7})(?:v\d+)?"
_ADDRESSES = {
    rf"(?:arxiv:? ?|(?:doi:? ?)?10\.48550/arxiv\.)({ARXIV_ID})": "https://arxiv.org/abs/{}",
    r"(\d\d(?:0[1-9]|1[0-2])\.\d{4,5}(?:v\d+)?)": "https://arxiv.org/abs/{}",
    r"(?:doi:? ?|(?:dx\.)?doi\.org/)?(10\.\d{4,9}/\S+)": "https://doi.org/{}",
    r"(?:pmid|pubmed):? ?(\d{1,9})": "https://pubmed.ncbi.nlm.nih.gov/{}/",
    r"(?:pmcid:? ?)?pmc:? ?(\d{1,9})": "https://pmc.ncbi.nlm.nih.gov/articles/PMC{}/",
}


def address_of(source: str) -> str | None:
    """None for anything but an id. A bare number is not one: it may be a mistyped folder."""
    for pattern, address in _ADDRESSES.items():
        if found := re.fullmatch(pattern, source.strip(), re.IGNORECASE):
            return address.format(quote(found[1], safe="/():;"))
    return None
