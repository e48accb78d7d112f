"""Model-labelled questions about the captures in ../shared/data/personal, mostly in other words than theirs.

A row has the lines, counted from 0, of the English, German and Chinese captures that answer it. Then it has the
question in one or more of those languages.
"""

CAPTURED_IN = ("en", "de", "zh")

_TABLE = """\
3 32 | 2 14 | 2 14 | what does my apartment cost | was kostet meine Wohnung | 我的房子一个月多少钱
0 16 26 | 0 9 | 0 9 | when am I getting my teeth checked | wann ist mein Termin für die Zähne | 我什么时候去检查牙齿
9 | 5 | 5 | which child can't eat nuts | welches Kind darf keine Nüsse essen | 哪个孩子不能吃坚果
2 7 | 1 | 1 | what do I need from the supermarket | was brauche ich aus dem Supermarkt | 我要去超市买什么
5 28 | 3 11 | 3 11 | which conference are we aiming for | bei welcher Konferenz reichen wir ein | 我们准备投哪个会议
13 18 23 | 6 12 | 6 12 | is the radiator still broken | ist der Heizkörper noch kaputt | 屋里供暖修好了吗
10 40 | 8 | 8 | are my travel documents still valid | ist mein Ausweis noch gültig | 我的旅行证件过期了吗
15 29 | 7 13 | 7 13 | have I refereed that journal article | habe ich den Artikel schon begutachtet | 期刊的评审做完了吗
25 | 10 | 10 | who has a new address | wer ist umgezogen | 谁换了住的城市
24 35 | 15 | 15 | why were the estimates so noisy | warum streuen die Schätzungen so stark | 估计值为什么波动这么大
3 32 | 2 14 | 2 14 | how much do I pay for my flat | wie viel zahle ich für die Wohnung | 租金是多少
9 | 5 | 5 | does anyone have a food allergy | hat jemand eine Allergie | 谁有食物过敏
4 41 | | | what present should I get my mother
6 31 | | | how heavy am I
8 30 | | | who borrowed money from me
12 34 | | | what novel should I read next
14 | | | who is on my research team
17 | | | when did I last have a migraine
19 37 | | | which supplements do I take
21 | | | how much went on groceries
22 | | | which subscription did I want to end
33 | | | when do I travel to Portugal
36 | | | when is my postdoc on holiday
38 | | | what is the deadline for the funder
39 | | | is the power invoice settled
42 | | | how often do the flowers need looking after
1 | | | can I use the compute servers this weekend
26 | | | what will my tooth cost
27 | | | do I like early departures
25 | | | how can I phone Lena
43 | | | when do I see Lena
20 | | | what did Priya and I agree"""


def questions_about(language):
    """Each question about one language's captures: its own language, its words, and the lines that answer it."""
    for row in _TABLE.splitlines():
        cells = [cell.strip() for cell in row.split("|")]
        if lines := list(map(int, cells[CAPTURED_IN.index(language)].split())):
            yield from (
                (asked_in, text, lines) for asked_in, text in zip(CAPTURED_IN, cells[3:], strict=False)
            )
