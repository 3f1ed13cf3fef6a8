"""Words that say nothing of a subject, and words that come before those that do."""

# What the tagger takes for a noun, a name or an adjective.
_ENGLISH = """
    thing things stuff something anything nothing everything someone anyone everyone somebody
    anybody everybody nobody none one ones other others another lot lots bit kind sort way ways
    time times moment minute minutes second seconds day days today tonight tomorrow yesterday
    people guy guys man men sir madam mister mrs miss folks dude course fact case matter point
    idea reason part place side end rest couple sense mean need look wait listen stop try help
    hello hey bye goodbye yeah yep yes nope okay alright thanks thank please sorry welcome well
    wow whoa ooh aah ahh ohh huh hmm mmm umm uhh uhm erm ugh shh oops hah haha gosh god damn hell
    shit fuck fucking dick ass asses gonna wanna gotta kinda cause the and but you your she they
    this that what why how who not good better best bad great nice fine right sure real little
    whole same own last next first many much more most few such only able certain different
    sorta bout pft psst tsk oof ouch ohp yay yikes phew meantime half
"""
# Pronouns, numbers and the like that can follow an article, or take a capital out of politeness.
_OTHER_LANGUAGES = """
    ihnen ihre ihrem ihren ihrer ihres dich dein deine deinem deinen deiner euch euer eure etwas
    nichts alles leute ding dinge sache herr frau
    autre autres même mêmes chose choses fois plus moins tout toute tous toutes deux trois quel
    quelle quels quelles mien mienne tien tienne sien sienne nôtre vôtre leur leurs avait était
    avoir être avez avons suis sont fait faire pour dans avec comme quoi rien elle elles nous vous
    otro otra otros otras mismo misma mismos mismas cual cuales cosa cosas poco poca pocos pocas
    tuyo tuya suyo suya nuestro nuestra demás usted ustedes está están para como cuando todo todos
    outro outra outros outras mesmo mesma qual quais coisa coisas pouco nosso nossa você vocês
    altro altra altri altre stesso stessa quale quali cose nostro nostra nostri nostre vostro
    vostra loro miei tuoi suoi sono hanno abbiamo della delle questo questa quello quella
    andere ander hele heel niet geen zijn haar heeft hebben wordt werd maar voor naar over door
    toch weer meer beetje keer allemaal gewoon echt altijd nooit moet zich alleen
    annan annat andra annen annet andre anden andet samma samme inte ikke bara bare till eller
    skulle kunde kunne hade hadde havde vara være blir från efter etter också også något noget
    ваша ваше ваши вашего вашей вашем вашу вами
"""
STOPWORDS = frozenset(f"{_ENGLISH} {_OTHER_LANGUAGES}".split())

# By language: articles and possessives. German needs none, since its nouns have capitals.
_BEFORE_NOUNS = {
    "da": "en et min mit din dit vores",
    "es": "el la los las un una del al mi mis tu tus su sus",
    "fr": "le la les l un une du des au aux mon ma mes ton ta tes sa ses cette notre votre",
    "it": "il la le gli l un uno una del della dell nel nella al alla mio mia tuo tua",
    "nl": "de een mijn jouw onze deze",
    "no": "en ei et",
    "pt": "o os as um uma do da dos das ao no na meu minha seu sua",
    "sv": "en ett min din ditt vår vårt",
}
BEFORE_NOUNS = {language: frozenset(words.split()) for language, words in _BEFORE_NOUNS.items()}

# By language: with those, the words that only hold a phrase together.
_LINKS = {
    "da": "den det de og eller af i på til om med for er",
    "de": "der die das den dem des ein eine einer eines und oder von vom in im zu zum zur auf für "
    "mit über ist",
    "en": "the a an my your his her its our their this that and or of in on at to for with about "
    "is are was were be do does did has have can will how what why",
    "es": "y o de en a con por para sobre que es",
    "fr": "et ou de en à dans sur pour avec que est",
    "it": "i lo e o di da in a con per su che è",
    "nl": "het en of van in op voor met over is",
    "no": "den det de og eller av i på til om med for er",
    "pt": "a e ou de em com por para sobre que é",
    "ru": "и или в на о об с по для из к что как",  # noqa: RUF001
    "sv": "den det de och eller av i på till om med för är",
}
FUNCTION_WORDS = {
    language: BEFORE_NOUNS.get(language, frozenset()).union(words.split())
    for language, words in _LINKS.items()
}

# Captions that name a sound without brackets.
_SOUNDS = """
    applause applauding laughter laughing laughs chuckles cheering cheers sighs gasps groans
    screams screaming music inaudible indistinct silence
"""
SOUNDS = frozenset(_SOUNDS.split())
