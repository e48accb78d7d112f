"""The English that keyword search needs beyond a stemmer."""

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are as at be because been before being both but by can could
    did do does doing during each for from had has have having he her here hers herself him himself his how
    i if in into is it its itself just may me might more most must my myself no nor not of on once only or
    other our ours out over own same shall she should so some such than that the their theirs them
    themselves then there these they this those through to too until up us very was we were what when where
    which while who whom whose why will with would you your yours yourself
    aren't can't couldn't didn't doesn't don't hasn't haven't isn't shouldn't wasn't weren't won't wouldn't
    """.split()  # noqa: SIM905
)

# Forms that no suffix rule brings back to their word. Those that are also other words (left, saw, lay) are
# left out.
_IRREGULAR = """
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
    child:children choose:chose,chosen come:came deal:dealt draw:drew,drawn drink:drank drive:drove,driven
    eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown foot:feet
    forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes
    grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held index:indices keep:kept know:knew,known
    lead:led learn:learnt lend:lent lose:lost make:made man:men mean:meant meet:met mouse:mice pay:paid
    person:people rebuild:rebuilt rewrite:rewrote,rewritten ride:rode,ridden run:ran say:said see:seen
    seek:sought sell:sold send:sent shoot:shot show:shown sing:sang,sung sit:sat sleep:slept
    speak:spoke,spoken spend:spent stand:stood steal:stole,stolen swim:swam take:took,taken teach:taught
    tell:told think:thought throw:threw,thrown tooth:teeth understand:understood wake:woke,woken
    wear:wore,worn win:won woman:women write:wrote,written
"""
BASE_FORMS = {
    form: base
    for base, forms in (entry.split(":") for entry in _IRREGULAR.split())
    for form in forms.split(",")
}

GERMAN_STOP_WORDS = frozenset(
    """der das den dem des die ein eine einen einem einer und oder aber ich wir sie mein meine meinen unser ist sind hat
    haben habe hab wird werden wurde muss mit bei beim von vom zum zur fur auf aus nach vor bis uber wegen nicht kein
    keine noch schon auch nur jetzt doch mehr wieder immer nie dass sich uhr im um zu es ab
    beschlossen entschieden heisst heißt""".split()  # noqa: SIM905
)
"""Without accents."""
