"""What the agents and the person say. Each sentence has a mark that no other has."""

from itertools import count

_SUBJECTS = ("billing API", "search cluster", "backup job", "mail relay", "build cache", "image service")
_FACTS = ("allows {} requests a minute", "times out after {} seconds", "keeps {} days of logs")
_marks = count()


def sentence(random):
    fact = random.choice(_FACTS).format(random.randrange(2, 900))
    return f"The {random.choice(_SUBJECTS)} mark{next(_marks)}x {fact}."
