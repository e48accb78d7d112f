"""The closed classes of English words that statements are read with."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


COPULAS = _words("is are was were am : =")
AUXILIARIES = COPULAS | _words("has have had do does did will must shall should can")
ARTICLES = _words("a an the our my its his her their")
PREPOSITIONS = _words(
    "of in on at by for to from with as into under after before during since until per every"
)
NEGATIONS = _words("not never no")
# A sentence with one of these supposes, instructs or illustrates, and so asserts nothing.
HEDGES = _words(
    "if unless while whether when whenever might could would maybe perhaps example e.g suppose you your"
)
# What these stand for is outside the sentence.
POINTERS = _words(
    "it this that these those they he she there here which what who each some one another other both many most "
    "such its his her their following next first second last then so but and or because how why also"
)
PRONOUNS = _words("it he she")
SPEAKERS = _words("i we")
APPROXIMATIONS = _words("about around over under nearly almost roughly approximately than least most up")
FILLERS = _words("now currently still actually always anymore longer instead correction update again really")
RESTRICTIONS = _words("only solely exclusively ever")
# A denial is about its other words: "does not appear in X", "is not part of X".
LIGHT_WORDS = _words("appear work part main form kind type include involved known considered use")
CHANGES = _words(
    "moved switched changed renamed replaced migrated raised lowered increased reduced upgraded downgraded "
    "bumped rescheduled postponed relocated"
)
PLAIN_VERBS = _words(
    "go run use live work cost take start end expire prefer want need require deploy ship meet listen allow "
    "belong report close open happen store keep pay host"
)
# One subject does these to many things at once, so a second object is no new value.
MANY_VALUED = _words(
    "has have had can like love enjoy support include contain offer provide know visit see saw meet met read "
    "watch buy bought add fix mention say said ask tell told talk discuss try help need want show go went get "
    "got make made take took call send sent receive review merge attend appear star feature link handle accept "
    "win won write wrote learn find found also"
)
ONE_OFF_EVENTS = _words(
    "born died founded established formed incorporated premiered debuted invented discovered"
)
_COUNTING = "two three four five six seven eight nine ten eleven twelve"
NUMBERS = {"zero": "0"} | {word: str(value) for value, word in enumerate(_COUNTING.split(), 2)}
ORDINALS = _words("first second third fourth fifth sixth seventh eighth ninth tenth")
# Within each group, one excludes the others.
EXCLUSIVE = """
    enabled/disabled true/false allowed/forbidden/banned required/optional/mandatory public/private open/closed
    accepted/rejected approved/rejected active/inactive alive/dead best/worst largest/smallest highest/lowest
    earlier/later more/less/fewer faster/slower won/lost success/failure passed/failed male/female
    north/south/east/west northern/southern/eastern/western hourly/daily/nightly/weekly/monthly/quarterly/yearly
    married/single/divorced oldest/youngest inside/outside real/fictional/imaginary
    increased/decreased rose/fell greatest/worst tallest/shortest longest/shortest
"""
# One thing can be a singer and an actor, but not a singer and a city. Each line is one sort of thing.
SORTS = """
    person man woman actor actress singer musician writer author poet screenwriter playwright \
        songwriter director producer artist model player politician president senator engineer \
        developer designer manager scientist teacher doctor lawyer driver athlete comedian rapper \
        journalist chef cricketer footballer performer entertainer personality painter composer \
        professor founder dancer
    animal dog cat horse bird fish mammal reptile insect
    company firm business organisation organization band group party team club university school network agency
    software program tool app application library framework database server service website platform editor
    film movie documentary video
    series show sitcom programme
    book novel memoir poem
    album
    song single
    painting sculpture
    game
    language
    festival event conference tournament
    city town village capital
    country nation republic kingdom state
    county province district
    river lake sea ocean
    mountain volcano
    building tower bridge stadium
    vehicle car truck ship aircraft
    food dish drink fruit vegetable
    disease illness disorder
"""
