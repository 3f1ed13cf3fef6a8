"""Teletext's character sets: ETSI EN 300 706, section 15."""

import unicodedata
from typing import NamedTuple


class CharacterSet(NamedTuple):
    """Each string holds the characters from code 0x20 on."""

    basic: str
    supplement: str  # Reached only through enhancement packets.
    is_right_to_left: bool = False


_ASCII = "".join(map(chr, range(0x20, 0x7F))) + " "
_SIGNS, _DIGITS = " ¡¢£$¥#§¤\u2018“«←↑→↓°±²³\xd7µ¶·÷\u2019”»¼½¾¿", _ASCII[:32]
_MARKS = " " * 16 + "—¹®©™♪€‰\u03b1"
_LATIN_SUPPLEMENT = f"{_SIGNS}{_MARKS}   ⅛⅜⅝⅞ΩÆĐªĦ ĲĿŁØŒºÞŦŊŉĸæđðħıĳŀłøœßþŧŋ "
_CYRILLIC_SUPPLEMENT = f"{_SIGNS}{_MARKS}Łłß⅛⅜⅝⅞DEFGIJKLNQRSUVWZdefgijklnqrsuvwz"
_GREEK_SUPPLEMENT = (
    " ab£ehi§:\u2018“k←↑→↓°±²³xmnp÷\u2019”t¼½¾x" + " " * 16 + "?¹®©™♪€‰\u03b1ΊΎΏ⅛⅜⅝⅞"
    "CDFGJLQRSUVWYZΆΉcdfgjlqrsuvwyzΈ "
)
# Grave, acute, circumflex, tilde, macron, breve, dot, diaeresis, dot below, ring, cedilla,
# underline, double acute, ogonek and caron.
_DIACRITICS = (0, 1, 2, 3, 4, 6, 7, 8, 0x23, 0x0A, 0x27, 0x32, 0x0B, 0x28, 0x0C)


def _latin(national: str) -> CharacterSet:
    return CharacterSet(
        _ASCII.translate(str.maketrans("#$@[\\]^_`{|}~", national)), _LATIN_SUPPLEMENT
    )


def _cyrillic(capitals: str, at_ampersand: str) -> CharacterSet:
    letters = capitals + capitals[:-1].lower()
    return CharacterSet(f"{_DIGITS.replace('&', at_ampersand)}{letters} ", _CYRILLIC_SUPPLEMENT)


PLAIN = CharacterSet(_ASCII, _LATIN_SUPPLEMENT)
_ENGLISH, _GERMAN = _latin("£$@←½→↑#—¼‖¾÷"), _latin("#$§ÄÖÜ^_°äöüß")
_SWEDISH, _ITALIAN = _latin("#¤ÉÄÖÅÜ_éäöåü"), _latin("£$é°ç→↑#ùàòèì")
_FRENCH, _SPANISH = _latin("éïàëêùî#èâôûç"), _latin("ç$¡áéíóú¿üñèà")
_CZECH, _TURKISH = _latin("#ůčťžýířéáěúš"), _latin("₺ğİŞÖÇÜĞışöçü")
_GREEK_LETTERS = "".join(map(chr, range(0x390, 0x3CF))).replace("\u03a2", "\u0384")
_HEBREW_LETTERS = "".join(map(chr, range(0x5D0, 0x5EB)))

# A designation's upper four bits are the region, and its lower three the page's own option.
_BY_OPTION = (_ENGLISH, _GERMAN, _SWEDISH, _ITALIAN, _FRENCH, _SPANISH, _CZECH, _ENGLISH)
_REGIONAL = {
    (1, 0): _latin("#ńąŻŚŁćóężśłź"),
    (2, 6): _TURKISH,
    (3, 5): _latin("#ËČĆŽĐŠëčćžđš"),
    (3, 7): _latin("#¤ŢÂŞĂÎıţâşăî"),
    (4, 0): _cyrillic("ЧАБЦДЕФГХИЈКЛМНОПЌРСТУВЃЉЊЗЋЖЂШЏ", "&"),
    (4, 2): _latin("#õŠÄÖŽÜÕšäöžü"),
    (4, 3): _latin("#$ŠėęŽčūšąųžį"),
    (4, 4): _cyrillic("ЮАБЦДЕФГХИЙКЛМНОПЯРСТУЖВЬЪЗШЭЩЧЫ", "ы"),
    (4, 5): _cyrillic("ЮАБЦДЕФГХИЙКЛМНОПЯРСТУЖВЬІЗШЄЩЧЇ", "ї"),
    (6, 6): _TURKISH,
    (6, 7): CharacterSet(
        _DIGITS.replace("<", "«").replace(">", "»") + f"{_GREEK_LETTERS} ", _GREEK_SUPPLEMENT
    ),
    (10, 5): CharacterSet(f"{_ENGLISH.basic[:64]}{_HEBREW_LETTERS}₪‖¾÷ ", _LATIN_SUPPLEMENT, True),
}
_ARABIC = ((8, 7), (10, 7))
# A stream need not name its region, since a receiver knows where it was sold.
_REGIONS = {"pl": 1, "tr": 2, "el": 6, "ar": 8, "he": 10}
_REGIONS |= dict.fromkeys(("hr", "sr", "sl", "bs", "ro"), 3)
_REGIONS |= dict.fromkeys(("ru", "bg", "uk", "mk", "et", "lv", "lt"), 4)


def region_of(language: str | None, option: int) -> int:
    """The region that a page in this language is most likely meant for."""
    return 4 if (language, option) == ("sr", 0) else _REGIONS.get(language or "", 0)


def character_set(region: int, option: int) -> CharacterSet | None:
    """None for Arabic, which is sent as the shapes of letters."""
    if (region, option) in _ARABIC:
        return None
    return _REGIONAL.get((region, option), _BY_OPTION[option])


def with_diacritic(character: str, mark: int) -> str:
    """`mark` counts from 1."""
    return unicodedata.normalize("NFC", character + chr(0x300 + _DIACRITICS[mark - 1]))
