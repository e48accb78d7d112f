"""Remember something, find it again, and print the brief.

NIGHTCLERK_VAULT=~/brain python examples/script.py
"""

from nightclerk.interfaces import Brain

brain = Brain(agent="scout")

first = brain.capture("The billing API allows 40 requests a minute.", type="knowledge")
brain.capture("The billing API allows 100 requests a minute.", replaces=first.id)

for hit in brain.search("billing API requests").hits:
    print(f"{hit.path}: {hit.text}", "(replaced)" if hit.replaced_by else "")

print(brain.context(budget=1000).text)
