"""Captures as people type them, with what should become of each. Made up by a model, and model-labelled."""

SAID = "2026-03-04T09:00"
"""A Wednesday."""

DATED = """
haircut fri 4.30 | 03-06T16:30
pick up dry cleaning tomorrow | 03-05
tax return due 31 may | 05-31
gp appt 12th march 10:20 | 03-12T10:20
send anna the slides by mon | 03-09
train to leeds sat 8:12 | 03-07T08:12
parents evening on the 17th at 6 | 03-17T18:00
renew car insurance by end of month | 03-31
boiler service in 3 weeks | 03-25
take the bins out every tuesday | 03-10
jo's wedding june 20 | 06-20
need to call the bank today | 03-04
dinner w/ marco tonight 8pm | 03-04T20:00
library books back by 14/3 | 03-14
physio next thursday 2pm | 03-12T14:00
TODO: submit expenses by 2026-03-20 | 03-20
vet day after tomorrow | 03-06
booked the MOT for tuesday | 03-10
interview Mar 9th, 11am, bring portfolio | 03-09T11:00
cancel free trial before the 15th | 03-15
sam's flying in on sunday | 03-08
reply to the landlord by eod | 03-04
conference 2-4 april in ghent | 04-02
visa appointment 2 weeks from now | 03-18
mot mar 13 9.30 | 03-13T09:30
finish chapter 2 by thurs | 03-05
Friseur Freitag 16 Uhr | 03-06T16:00
morgen Paket abholen | 03-05
Steuererklärung bis 31.5. abgeben | 05-31
Elternabend am 17. März um 19:30 | 03-17T19:30
übermorgen Oma anrufen | 03-06
in drei Wochen Kontrolltermin beim Arzt | 03-25
jeden Dienstag Müll rausbringen | 03-10
Zug nach Köln Sa 8:12 | 03-07T08:12
Miete bis Ende des Monats überweisen | 03-31
nächste Woche Donnerstag Werkstatt | 03-12
Konzert am 20.06.2026 | 06-20
heute Abend Kino mit Jana | 03-04
Hautarzt 23.3. halb zehn | 03-23T09:30
Antrag muss bis Montag raus | 03-09
明天下午三点开会 | 03-05T15:00
后天交房租 | 03-06
下周四上午十点体检 | 03-12T10:00
3月17日家长会 | 03-17
周五之前把报告发给老板 | 03-06
月底前交电费 | 03-31
两周后复查 | 03-18
每周二倒垃圾 | 03-10
今晚八点和小李吃饭 | 03-04T20:00
15号还信用卡 | 03-15
这周六去杭州的高铁8:12 | 03-07T08:12
下个月5号妈妈来北京 | 04-05
"""

UNDATED = """
May recommended a good plumber
upgraded the router to firmware 3.12
April from accounts prefers email
sat next to a guy who breeds alpacas
had lunch with Ravi on monday
the Sunday Times piece on sleep was good
ran 10.5 km in 58 mins
recipe needs 3/4 cup of stock
blood pressure 128/82
paid 12.03 for parking
Wednesday Addams costume is in the loft
finished the puzzle in two days
our flat is on the 3rd floor
June owes me 20
watched The Day After Tomorrow, awful
shop is open mon-fri 9 to 5
moved here in august 2019
TODO: update to postgres 16.2
bought the bike on 12 feb
need to ask Jan about the ladder
the gym is always packed on monday
slept badly last night
Black Friday deals are mostly fake
TODO: read the notes from tuesday
wifi is down due to roadworks
Guten Morgen allerseits
Herr Freitag ist der neue Hausmeister
war am Montag beim Arzt
Version 2.4. läuft stabil
gestern 45 Euro getankt
das Brot ist so gut
August hat jetzt einen Hund
heute Morgen 5 km gelaufen
Glühbirne kaufen
昨天去了医院
坐3号线到公司最快
小明今年八岁
上周五见了王总
这个菜有一点辣
房租每月5200元
软件升级到3.12版本
周杰伦的新歌不错
"""

WITHDRAWN = """
Goal: learn to swim front crawl | giving up on swimming, shoulder hates it
Goal: save 5000 for a camper van | camper van idea is dead, we'll just rent one
Goal: read 30 books this year | not gonna hit 30 books and that's fine, scrapping it
Goal: launch the pottery shop by autumn | pottery shop is on hold indefinitely
Goal: get B2 in Spanish | stopped the spanish course
Rule: no coffee after 2pm | coffee in the afternoon is ok again
Never lend tools to the neighbours | lent the neighbours my drill, they can borrow tools now
Always take the train to Paris | flying to paris is fine if the train is over 200
TODO: repaint the hallway | hallway can stay as it is
TODO: sell the old sofa | keeping the sofa after all
need to book a locksmith | no need for the locksmith, found the key
TODO: write the blog post on sourdough | cba with the sourdough post
buy a new printer | not buying a printer, the library has one
We decided to go to Crete in the summer | crete is off
Ziel: im Herbst den Halbmarathon laufen | Marathon ist gestrichen, Knie kaputt
Ziel: jeden Monat 200 Euro sparen | das mit dem Sparen lasse ich erstmal
Regel: kein Handy im Schlafzimmer | Handy darf wieder ins Schlafzimmer
Aufgabe: Keller ausmisten | Keller mache ich doch nicht
Fahrrad zur Werkstatt bringen | Fahrrad hat sich erledigt
目标：年底前考过雅思 | 雅思不考了
目标：减肥十斤 | 放弃减肥
规则：晚上不喝奶茶 | 以后晚上可以喝奶茶了
待办：修洗衣机 | 洗衣机不用修了，买了新的
待办：办健身卡 | 健身卡算了
"""

LATER = """
closes | TODO: pay the council tax | paid the council tax
closes | call the optician | called the optician
closes | TODO: return the parcel | Done: return the parcel
closes | renew the parking permit | renewed parking permit today
closes | TODO: send the lease to Omar | sent the lease to Omar
stays | TODO: pay the phone bill | paid the internet bill
stays | TODO: email the photos to Bea | emailed the photos to Carl
stays | buy running shoes | almost bought running shoes
stays | TODO: book the ferry on 3 June | booked the ferry for 9 June
stays | cancel the newspaper | tried to cancel the newspaper, line was busy
stays | Stromrechnung bezahlen | Gasrechnung bezahlt
stays | 待办：给妈妈打电话 | 给爸爸打电话了
replaces | The storage unit costs 60 a month. | The storage unit now costs 75 a month.
replaces | The choir meets at 7. | The choir meets at 8.
replaces | osteopath on the 20th at 4 | osteopath moved to 24 march
replaces | Augenarzt am 19. März | Augenarzt auf 26. März verschoben
replaces | 3月18日理发 | 理发改到3月21日
stays | The kettle cost 40 eur. | The toaster cost 55 eur.
stays | Yoga is 15 eur. | Pilates is 18 eur.
stays | resting pulse 61 | resting pulse 58
stays | Nadia plays cello. | Nadia plays tennis.
stays | Der Kaffee kostet 3 Euro. | Der Kuchen kostet 4 Euro.
stays | The season ticket is 900. | The season ticket is 990 from next year.
stays | Goal: cycle to Brighton | cycled 40 km today, good training
"""

LOOSELY_WITHDRAWN = """
Goal: do a 200km audax | no more long distance cycling for me
Goal: become a team lead | realised i dont want to manage ppl
Goal: visit every national park | the parks thing was a silly idea
Goal: meditate daily | meditation isnt working, stopping
TODO: fix the garden gate | landlord is replacing the whole fence so gate doesnt matter
TODO: order new curtains | going w blinds instead of curtains
need to get a quote for solar panels | solar's not happening
TODO: sign up for the pottery class | pottery is full, oh well
Never buy clothes online | ordering clothes online again, returns are easy now
Always cook on sundays for the week | meal prep is dead, takes too long
Never work on weekends | ok weekends are fair game until launch
We decided to get a dog | no puppy. allergies
TODO: email prof lindqvist about the postdoc | skip lindqvist, position's filled
Goal: pay off the credit card by june | credit card plan's out the window
TODO: migrate the photos to the nas | photos can stay in icloud
Goal: launch the podcast | pulled the plug on the podcast
Ziel: Klavier spielen lernen | klavier lass ich sein
TODO: Fahrrad zur Reparatur bringen | rad ist geklaut, reparatur entfällt
Regel: nie vor 9 Uhr Termine | frühe termine sind wieder ok
TODO: Hotel in Wien buchen | wien fällt aus
Ziel: 5000 Euro für die Weltreise sparen | die weltreise ist gestorben
目标：年底前学会游泳 | 不学游泳了
TODO: 预约搬家公司 | 不搬家了
规则：周末不加班 | 以后周末也可以加班
目标：减肥十斤 | 减肥的事先算了
"""
"""The weights of the rule were chosen on other pairs."""

MERE_REMARKS = """
tom's kid is called maya
wifi is slow in the bedroom
not sure what to cook tonight
didn't sleep well
the gym is closed for renovation
no milk left
priya isn't coming to the meetup
cancelled my spotify
gave up on that netflix show
der bus kam nicht
keine lust auf regen
今天不想做饭
楼下的超市关门了
audax route goes through the peaks
team lead meeting was dull
yosemite needs a permit in summer
meditated 10 min
garden gate is 90cm wide
curtains should be blackout ones
solar panels need a south facing roof
pottery class is 120 for six weeks
dog breeds to look at: whippet, lurcher
lindqvist works on sparse coding
credit card is at 2300
nas has 4tb free
podcast name idea: slow science
klavier muss gestimmt werden
hotel sacher in wien ist berühmt
游泳馆在体育中心二楼
搬家公司报价两千
didn't manage to meditate today
can't wait to launch the podcast
"""
"""None ends a line of `LOOSELY_WITHDRAWN`, though most name the subject of one or say no to something."""
