"""The wording by which a sentence shows what it is. Phrases are lower case, and `^` stands for its start.

They are sets of words and not patterns, because compiling patterns would cost more than the rest of a hook.
After changing one, fit the weights again with `python -m bench.significance_fit`.
"""


def _phrases(listing: str) -> frozenset[str]:
    return frozenset(" ".join(phrase.split()) for phrase in listing.split(","))


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


LONGEST_PHRASE = 5

DECISION = _phrases("""
    decided, decision, decisions, we chose, i chose, chosen, opted, went with, going with, go with,
    settled on, settle on, agreed to, agreed on, agreed that, we agreed, ^ agreed, stick with,
    sticking with, stay with, staying with, stay on, staying on, switch to, switching to, switched,
    ruled out, rejected, we'll use, we will use, let's use, let's keep, we'll keep, in favour of,
    in favor of, i recommend, my recommendation, i'd recommend, i picked, we picked, standardise on,
    standardize on, standardising on, standardizing on, the plan is, we're dropping, we're moving,
    we're not, we won't, we will not, signed off, approved, deliberately, on purpose, intentionally,
    trade off, tradeoff, i kept, i'm keeping, final answer, ^ verdict, went for, i'd stay, i'd go, i'd pick,
    let's leave, let's stay, lock that in, lock it in, locked in, made up my mind, it is then,
    we're going to, we'll go, we'll ship, ^ conclusion, let's switch, let's move, let's drop, let's adopt
""")
CONTRAST = _phrases("instead, rather than, as opposed to")

FIX = _phrases("""
    root cause, the cause, caused by, caused, culprit, turns out, turned out, the fix, ^ fix was, ^ fixed,
    i fixed, fixed by, fixed it, fixes it, fixes the, fixes this, fixed the, fixed that, to fix it,
    resolved by, resolved it, resolves it, resolves the, solved, solves, the solution, workaround,
    work around, worked around, the bug was, the bug is, the problem was, the problem is, the issue was,
    the issue is, the reason, the trick, came from, comes from, was coming from, stems from, due to,
    was down to, comes down to, boils down to, traced, that's why, which is why, this is why, that explains,
    went away, goes away, made it go away, cleared it, did the trick, no longer, was missing, were missing,
    was never, were never, wasn't being, weren't being, was causing, were causing, is causing, was wrong,
    race condition, off by one, ^ cause, bottleneck, ^ found it, ^ the catch
""")
TROUBLE = _phrases("""
    fail, fails, failed, failing, failure, failures, error, errors, crash, crashes, crashed, bug, broke,
    broken, breaks, hang, hangs, hung, timeout, timeouts, timed out, times out, leak, leaked, leaking,
    flaky, slow, wrong, deadlock, deadlocked, duplicate, duplicates, twice, stale, missing, empty, blank,
    dropped, lost, rejects, mismatch, corrupt, corrupted, expired, happens, happened, never, didn't, wasn't,
    weren't, couldn't, doesn't
""")
CONSEQUENCE = _phrases("""
    because, since, otherwise, so that, which meant, which means, which made, causing, leaving, unless,
    as a result, therefore, that way, to avoid, to prevent, to stop, even though, even when, even if
""")
BEHAVIOUR = _phrases("""
    ignores, ignored, ignoring, expects, expected, assumes, assumed, treats, treated, defaults to,
    overrides, overrode, overwrites, overwrote, overwritten, overwriting, truncates, truncated, strips,
    stripped, stripping, swallows, swallowed, swallowing, skips, skipped, skipping, blocks, blocked,
    blocking, drops, dropping, stalls, shadows, shadowed, conflicts, clashes, collides, collided, exceeds,
    exceeded, overflows, overflowed, inflated, refuses, refused, throttles, bounces, bounce, resets, rounds,
    rounded, cached, caches, shared, reused, prevents, avoids, stops, fixes, cures, restores, restored,
    needs, depends on, relies on, lacks, race, raced, races, mutated, mutates, exhausted, exhausting,
    starved, pinned, hardcoded, hard coded, differs, swapped
""")
LIMITING = _phrases("""
    not, no, never, only, still, without, nothing, isn't, aren't, doesn't, don't, didn't, wasn't, weren't,
    hasn't, haven't, can't, cannot, couldn't, won't, too, longer than, more than, less than, instead
""")
REPORTING = _phrases("""
    ^ i've, ^ i have, ^ i added, ^ i also, ^ i updated, ^ i created, ^ i ran, ^ i read, ^ i applied,
    ^ added, ^ updated, ^ created, ^ removed, ^ renamed, is ready, are ready, is done, are done, is saved,
    are saved, successfully, has been updated, have been updated, is in place, finished, looks, seems,
    appears, ^ modified, ^ moved, ^ edited, ^ i rebuilt, ^ i wrote, ^ i checked, ^ i opened, ^ i removed,
    ^ i renamed, ^ i reviewed, ^ i looked
""")
EXPLAINING = _phrases("""
    contains, defines, consists, ^ there are, ^ there is, such as, you can, you could, you'll see,
    typically, generally, usually, in general, often, commonly, for example, for instance, essentially,
    basically, in other words, think of, lets you, allows you, is a way, is used to, are used to, refers to,
    stands for, simply, straightforward, standard, it depends, this function, this file, this method,
    this class, the function, the file, should, would, can be, easier, readable, is a, is an, are a,
    occurs when, means that, lets, whereas, designed for, typical, has methods, works by, like this,
    popular, many, most, a few
""")

OPEN_WORK = _phrases("""
    todo, ^ to do, still need, still needs, still have to, still has to, still to, still open,
    still missing, still pending, still outstanding, still fails, still lacks, still uses, remains to,
    remain to, ^ remaining, remaining work, what remains, what's left, left to do, not yet, yet to,
    i haven't, we haven't, i have not, we have not, i didn't get, did not get to, hasn't been, haven't been,
    has not been, have not been, follow up, followup, follow ups, next step, next steps, next session,
    next time, next sprint, next week, for later, come back to, revisit, blocked on, blocked by,
    blocked until, blocker, waiting on, waiting for, open question, open questions, open item, open items,
    open work, outstanding, unfinished, unresolved, untested, not done, isn't done, not implemented,
    isn't implemented, not covered, isn't covered, deferred, postponed, parked, park, remind me,
    don't forget, action item, action items, needs to be, need to be, has to be, you'll need to,
    you will need to, someone needs, someone has to, someone should, we need to, we should, we must,
    we have to, before release, before the release, before launch, before we ship, before merging, deadline,
    is due, are due, due by, due on, i left, known issue, known issues, known limitation, tech debt,
    backlog, will need, will have to, things left, thing left, work left, items left, is left, are left,
    left for, wasn't able to, unable to, unverified, owe, until after
""")

FINISHED = _phrases("""
    done, finished, complete, completed, fixed, merged, shipped, resolved, in place, is now, are now, now has,
    no longer, no need, wrote, built, made, sent, set up, ran, took, rewrote, put
""")
TASK_TALK = _words("todo need needs still must not today later yet remember should someone tomorrow")
CAVEAT = _phrases("""
    note that, ^ note, heads up, gotcha, caveat, beware, be aware, watch out, keep in mind, bear in mind,
    worth knowing, worth noting, worth remembering, for future reference, for the record, ^ important,
    lesson, only works, only accepts, only supports, only allows, only runs, only returns, doesn't support,
    does not support, not supported, doesn't allow, does not allow, doesn't work with, does not work with,
    won't work, incompatible, silently, undocumented, deprecated, requires, must, is limited to,
    are limited to, is capped, capped at, caps, rate limit, rate limited, hard limit, at most, expires,
    expire after, you have to, ^ correction, i was wrong, i misread, my mistake, ^ never, ^ do not
""")

STANDING = _phrases("""
    always, never, from now on, going forward, in future, in the future, from here on, by default,
    as a rule, every time, whenever, ^ rule, the rule, house rule, policy, convention, must, mustn't,
    not allowed, off limits, under no circumstances, ever, in this repo, in this project, in this codebase,
    ^ avoid, no more, without asking, ask me, check with me, ^ when you, ^ before you, ^ if you,
    ^ after you, for any, for anything, for all
""")
PREFERENCE = _phrases("""
    prefer, prefers, preference, preferred, i'd rather, i would rather, i like, i don't like, i do not like,
    i dislike, i hate, i can't stand, not a fan, i want all, i want every, i don't want, call me,
    better for me, best for me, works for me, my goal, our goal, i care, i don't care, matters to me
""")
CORRECTION = _phrases("""
    that's wrong, that is wrong, that's not right, that's incorrect, not correct, you're wrong, ^ wrong,
    ^ correction, i meant, i said, i told you, scratch that, i misspoke, not what i, out of date, outdated,
    anymore, any more, no longer
""")
REMEMBER = _phrases("""
    remember, for the record, fyi, for reference, for context, just so you know, make a note, note that
""")
POLITE_REQUEST = _phrases("^ can you, ^ could you, ^ would you, ^ will you, ^ can we, ^ could we")

CHATTER = _phrases("""
    thanks, thank you, thx, cheers, lol, haha, hahaha, brb, be right back, back in, one sec, one moment,
    a sec, a second, a minute, a moment, hang on, hold on, good morning, good night, good afternoon,
    good evening, see you, talk later, talk soon, coffee, lunch, dinner, weather, raining, my cat, my dog,
    tired, long day, my weekend, your weekend, good weekend, nice weekend, great weekend, looks good,
    looks great, looks fine, looks right, sounds good, makes sense, nice work, good work, great work,
    good job, great job, well done, good catch, nice catch, no worries, no problem, no rush, never mind,
    nevermind, let me know, feel free, happy to, glad, you're welcome, hope, sorry, apologies, apologize,
    apologise, good question, great question, anything else, take your time, for today, call it a day,
    just curious, i wonder, not sure, no idea, i guess, i'm back, appreciate, lifesaver, ignore that,
    ignore my, wrong window, typo, typos, my bad, say the word, if you want, if you'd like, if you like,
    good luck, enjoy, fingers crossed, where we left, where were we, whatever, no clue, stumped, could you,
    can you, weird, ugh, honestly, breakfast, sandwich, pizza, cookies, tea, film, movie, gym, dentist,
    traffic was, sunny, snow, sleepy, exhausted, a break, step out, step away, bear with me, happy friday,
    last night, quick question, isn't it
""")
NARRATION = _phrases("""
    let me, ^ let's, ^ i'll, ^ i will, ^ i'm going to, ^ i am going to, ^ i need to, ^ i want to, ^ i can,
    ^ i could, ^ i see, ^ i'm now, ^ i should, ^ i have what, ^ i have a, ^ i understand, ^ time to,
    ^ here's, ^ here is, ^ here are, ^ on it, ^ will do, ^ i'm checking, ^ i'm looking, ^ i'm running,
    ^ i'm reading, i'll check, i'll look, i'll take a look, i'll start, i'll keep that, i'll remember,
    so i'll, then i'll, we should be able, ^ waiting for, ^ fetching
""")
BUSY = _words("""
    looking checking reading searching opening starting running trying creating adding updating continuing
""")
GUESS = _phrases("""
    might, may be, maybe, perhaps, could be, possibly, probably, i suspect, whether, see if, check if
""")
ROUTINE = _phrases("""
    tests pass, tests passed, tests are passing, tests passing, tests still pass, all green, is green,
    are green, no errors, no warnings, no issues, files changed, is clean, build succeeded, build succeeds,
    build passes, compiles, committed, pushed, as expected, as requested, as you asked, typo, lint, linter,
    formatting, formatter, whitespace, indentation, nothing else, nothing left, nothing to, no failures,
    0 failed, tests finished, suite ran, suite passes, passes, all pass, is running, ready for you,
    without trouble, without errors, unchanged, up to date, packages
""")
RECALL = _phrases("""
    the brief, my brief, your brief, my notes, your notes, the vault, from memory, nightclerk says,
    as you said, as you mentioned, as we discussed, as noted, you told me, you mentioned, last session we
""")
MEASURING = _phrases("""
    takes, took, taking, measured, measures, benchmark, benchmarked, latency, throughput, p50, p90, p95,
    p99, median, average, averages, averaged, mean, peak, peaks, peaked, dropped, drops, fell, rose, grew,
    down from, up from, down to, up to, went from, faster, slower, reduced, cut, cuts, improved, shrank,
    accuracy, precision, recall, f1, auc, loss, score, scores, scored, coverage, rate, costs, cost, per,
    limit, maximum, total, totals, out of, versus, vs, baseline, comes to, came to, came out, counted,
    holds, handles, sustains
""")
UNITS = _words("""
    % $ € £ ms µs us ns s sec secs second seconds min mins minute minutes h hr hrs hour hours days weeks
    months kb mb gb tb kib mib gib bytes x × k m rps qps fps req requests rows records tokens users
    customers percent points dollars euros usd eur gbp cents kg g mg km mm cm hz khz mhz ghz w kw kwh v ma
    db dpi °c
""")

OPENERS = _words("""
    ok okay alright right so well now then next first also and but oh ah hmm hm um hey hi hello yes yeah yep
    yup sure great good nice cool perfect excellent awesome please pls just actually anyway btw wait finally
    understood noted done interesting
""")
ERRANDS = _words("""
    run rerun re show open check look see try read print list find search grep tell explain describe give go
    continue proceed carry do fix add write create make update change edit remove delete rename move
    refactor clean commit push pull merge rebase build test deploy install start restart retry help take
    have let let's summarise summarize draft generate implement review investigate debug figure get put send
    paste copy undo revert finish wrap ship bump format scroll walk compare measure profile plot sort tidy
    apply kick pick work dig double verify confirm rewrite shorten translate set scan convert extract center
    centre fetch load export download upload inspect trace audit analyse analyze trim tweak adjust replace
    swap split upgrade click visit grab produce prepare calculate count
""")
QUESTION_WORDS = _words("""
    what what's whats why how how's where where's which who can could would is are does did any should
""")
POINTING = _words("""
    it it's its that that's this these those they they're there there's here here's same still looks seems
    sounds you you're something nothing everything all
""")
COMING_DAYS = _words("tomorrow monday tuesday wednesday thursday friday saturday sunday")
MOMENTARY = _phrases("""
    ^ i'm going, ^ i'm gonna, ^ i'm just, ^ i'm getting, ^ i'm seeing, ^ i'm looking, ^ i'm trying,
    ^ i'm heading, ^ i'm off, ^ i'm curious, ^ i see, ^ i get, ^ i got, ^ i think, ^ i need you,
    ^ i want you, ^ i'd like you, ^ i want to, ^ i'd like to, ^ i need to, ^ i have to, ^ i need a,
    ^ i need help, ^ i'll, ^ i was, ^ i don't know, ^ i don't understand, ^ i don't see, ^ i don't remember,
    ^ i can't remember, ^ i just, ^ don't worry, ^ don't bother, ^ keep going, right now, this morning,
    today, just now, ^ gotta, ^ got
""")
COMMON = (
    OPENERS
    | POINTING
    | _words("""a an the of to in on at for with from by as or if is are was were be been am
    i i'm i've i'll i'd we we're we've we'll me my our your us he she them their have has had do does did will would
    can could should what which who how when very really much too more some any one thing things stuff bit lot again
    about up out than there here like get got going way better fine works working""")
)

FOREIGN = (
    *(
        "entschieden",
        "ab jetzt",
        "ursache",
        "behoben",
        "noch offen",
        "décidé",
        "désormais",
        "la cause",
        "corrigé",
    ),
    *("reste à", "decidi", "a partir de ahora", "la causa", "a causa", "pendiente", "决定", "以后", "原因"),
    *("修复", "待办", "还需要", "決定", "今後", "修正", "결정", "원인", "решил", "причин"),
)
"""Pieces of words that mark a decision, a cause or open work in other languages."""

PLAIN_RECORD = _phrases("""
    we decided, we've decided, i decided, i've decided, we have decided, ^ decided, ^ decision,
    the decision is, we agreed, we settled on, we chose, i chose, we're going with, we'll go with,
    i went with, we went with, root cause was, root cause is, ^ root cause, the fix is, the fix was,
    ^ fixed by, the bug was, the cause was, ^ todo, still to do, we still need, ^ correction,
    ^ open question, ^ open item, is blocked on
""")
PROHIBITION = _phrases("^ never, ^ don't, ^ do not, ^ stop, ^ avoid")
PLAIN_INSTRUCTION = (
    PROHIBITION
    | _phrases("""^ always, from now on, going forward, i prefer, i'd prefer, i'd rather,
 we always, we never, ^ remember, remind me, let's go with, let's use, we'll use, that's wrong, for the record""")
)
ASKING_FOR_HELP = _phrases("""
    look into, have a look, having a look, take a look, dig in, dig into, investigate, find out, figure out,
    see what, see why, see if, some help, help me, a hand, could you, can you, any idea, no clue,
    like to understand
""")

ANYWHERE = {
    "decision": DECISION, "contrast": CONTRAST, "fix": FIX, "trouble": TROUBLE, "consequence": CONSEQUENCE,
    "behaviour": BEHAVIOUR, "limiting": LIMITING, "reporting": REPORTING, "explaining": EXPLAINING,
    "open-work": OPEN_WORK, "caveat": CAVEAT, "standing": STANDING, "preference": PREFERENCE,
    "correction": CORRECTION, "remember": REMEMBER, "chatter": CHATTER, "narration": NARRATION, "guess": GUESS,
    "routine": ROUTINE, "measuring": MEASURING, "momentary": MOMENTARY, "weekday": COMING_DAYS,
    "i": _words("i i'm i'll i've me"), "we": _words("we we're we'll we've our us"), "you": _words("you you're your"),
    "past": _words("was were had"), "asking-for-help": ASKING_FOR_HELP,
}  # fmt: skip
AT_THE_START = {"errand": ERRANDS, "pointing": POINTING, "busy": BUSY}
