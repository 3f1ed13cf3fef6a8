"""Language codes, as containers, playlists and file names spell them."""

import re

# Each language's two-letter code, then its other spellings.
_SPELLINGS = (
    "ar ara arabic,bg bul,cs ces cze czech,da dan danish,de deu ger german,el ell gre greek,"
    "en eng english,es spa spanish,fa fas per,fi fin finnish,fr fra fre french,he heb hebrew,"
    "hi hin hindi,hr hrv,hu hun hungarian,id ind,it ita italian,ja jpn japanese,ko kor korean,"
    "nl nld dut dutch,no nor nob nb norwegian,pl pol polish,pt por portuguese,"
    "ro ron rum romanian,ru rus russian,sk slk slo,sr srp,sv swe swedish,th tha,tr tur turkish,"
    "uk ukr,vi vie,zh zho chi chinese,bs bos,et est,lt lit,lv lav,mk mkd mac,sl slv"
)
_CODES = {name: row[:2] for row in _SPELLINGS.split(",") for name in row.split()}


def language_code(tag: str | None) -> str | None:
    """One spelling for each language, and None where the tag names none.

    >>> language_code("en-US"), language_code("ger"), language_code("und")
    ('en', 'de', None)
    """
    name = re.split("[-_,]", (tag or "").lower())[0]
    return None if name in ("", "und", "mul", "unk", "qaa") else _CODES.get(name, name)
