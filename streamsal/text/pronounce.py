"""Rough pronunciations for numbers and names, which the aligner's dictionary lacks."""

import re
import unicodedata

_UNITS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = {10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}

# Spellings with their ARPAbet phones, the longer ones first.
_RULES = (
    "tion=SH AH N,igh=AY,ch=CH,sh=SH,th=TH,ph=F,ng=NG,ck=K,qu=K W,ee=IY,ea=IY,oo=UW,ou=AW,ai=EY,"
    "ay=EY,oi=OY,oy=OY,au=AO,ow=OW,er=ER,ir=ER,ur=ER,ce=S EH,ci=S IH,a=AA,b=B,c=K,d=D,e=EH,f=F,"
    "g=G,h=HH,i=IH,j=JH,k=K,l=L,m=M,n=N,o=OW,p=P,q=K,r=R,s=S,t=T,u=AH,v=V,w=W,x=K S,y=IY,z=Z"
)
_SOUNDS = dict(rule.split("=") for rule in _RULES.split(","))
_SPELLING = re.compile("|".join(_SOUNDS))
_MARK_NAMES = {".": "point", "&": "and", "@": "at", "+": "plus", "=": "equals"}
_SPOKEN_MARK = re.compile(r"(?<=\d)\.|[&@+=]")


def spell_out(word: str) -> list[str]:
    """A word in lower-case ASCII letters, which for a number takes several.

    >>> spell_out("1984"), spell_out("2.5km")
    (['nineteen', 'eighty', 'four'], ['two', 'point', 'five', 'km'])
    """
    plain = unicodedata.normalize("NFKD", word.lower()).encode("ascii", "ignore").decode()
    if re.fullmatch(r"(1[1-9]|20)[1-9]\d", plain):
        return _number(int(plain[:2])) + _number(int(plain[2:]))
    parts = re.findall(r"\d{1,12}|[a-z']+", _SPOKEN_MARK.sub(_name, plain.replace(",", "")))
    return [name for part in parts for name in (_number(int(part)) if part.isdigit() else [part])]


def guess_phones(word: str) -> str:
    """Phones read off the letters: near enough to hold a word's place between its neighbours."""
    letters = re.sub(r"([^aeiou])\1|(?<=..[^aeiou])e$", r"\1", word)
    return " ".join(_SOUNDS[spelling] for spelling in _SPELLING.findall(letters))


def _name(mark: re.Match[str]) -> str:
    return f" {_MARK_NAMES[mark[0]]} "


def _number(value: int) -> list[str]:
    if value < 20:
        return [_UNITS[value]]
    scale = next((scale for scale in _SCALES if value >= scale), 10)
    count, rest = divmod(value, scale)
    head = [_TENS[count - 2]] if scale == 10 else [*_number(count), _SCALES[scale]]
    return head + (_number(rest) if rest else [])
