"""One teletext page, from its packets to its text: ETSI EN 300 706, up to level 1.5."""

import re

from streamsal.ingest.captions.teletext_characters import (
    PLAIN,
    CharacterSet,
    character_set,
    region_of,
    with_diacritic,
)

_LAST_ROW, _ENHANCEMENT, _PAGE_FORMAT = 23, 26, 28
_COLUMNS = 40
_END_BOX, _START_BOX, _DOUBLE_HEIGHT, _DOUBLE_SIZE, _SWITCH_SET = 0x0A, 0x0B, 0x0D, 0x0F, 0x1B
_LETTER_COLOURS, _MOSAIC_COLOURS = range(0x08), range(0x10, 0x18)
# What a triplet does, by whether its address is a row or a column.
_SETS_ROW, _ENDS = (0x01, 0x04), 0x1F
_BASIC, _SUPPLEMENT, _PLAIN = 0x09, 0x0F, 0x10
_LEFT_TO_RIGHT = re.compile(r"[0-9A-Za-z]+(?:[ .,:/-][0-9A-Za-z]+)*")

_CODE_WORDS = bytes.fromhex("1502495e6473382fd0c78c9ba1b6fdea")
# Hamming 8/4, by byte: one wrong bit is corrected, and more give None.
NIBBLES = [
    next((value for value, word in enumerate(_CODE_WORDS) if (byte ^ word).bit_count() < 2), None)
    for byte in range(256)
]


def read_triplet(data: bytes) -> int | None:
    """The 18 bits of a Hamming 24/18 code word; None if more than one bit is wrong."""
    bits, wrong = int.from_bytes(data, "little"), 0x1F  # Each of five tests has odd parity.
    for place in range(1, 24):
        wrong ^= place * (bits >> place - 1 & 1)
    if wrong:
        if bits.bit_count() & 1:
            return None
        bits ^= 1 << wrong - 1
    return bits >> 2 & 1 | bits >> 3 & 0xE | bits >> 4 & 0x7F0 | bits >> 5 & 0x3F800


def read_designation(data: bytes) -> int | None:
    """The character sets that a page's packet 28 or a magazine's 29 names, seven bits each."""
    first, second = read_triplet(data[1:4]), read_triplet(data[4:7])
    if NIBBLES[data[0]] not in (0, 4) or first is None or second is None:
        return None
    return first >> 7 | (second & 7) << 11


class Page:
    def __init__(self, language: str | None) -> None:
        self.language = language
        self.option = 0  # The header's choice among the character sets of a region.
        self.is_boxed = True  # Only text in boxes is shown, as on subtitle pages.
        self._designation: int | None = None
        self._rows: dict[int, bytes] = {}
        self._enhancements: dict[int, bytes] = {}

    def erase(self) -> None:
        self._rows, self._enhancements = {}, {}

    def add(self, row: int, data: bytes) -> None:
        if row <= _LAST_ROW:
            self._rows[row] = data
        elif row == _ENHANCEMENT and (number := NIBBLES[data[0]]) is not None:
            self._enhancements[number] = data
        elif row == _PAGE_FORMAT and (designation := read_designation(data)) is not None:
            self._designation = designation

    def text(self, magazine_designation: int | None) -> str | None:
        """None if its script cannot be read."""
        named = magazine_designation if self._designation is None else self._designation
        region = (named or 0) >> 3 & 15 or region_of(self.language, self.option)
        first = character_set(region, self.option)
        if first is None:
            return None
        second = character_set((named or 0) >> 10, (named or 0) >> 7 & 7) or PLAIN
        placed, lines, covered = self._placed(first), [], None
        for row, data in sorted(self._rows.items()):
            if row != covered:
                line = self._line(data, (first, second), placed.get(row, {}))
                lines.append(_in_reading_order(line) if first.is_right_to_left else line)
                is_tall = any(byte & 0x7F in (_DOUBLE_HEIGHT, _DOUBLE_SIZE) for byte in data)
                covered = row + is_tall
        return "\n".join(filter(None, lines))

    def _line(
        self, data: bytes, sets: tuple[CharacterSet, CharacterSet], placed: dict[int, str]
    ) -> str:
        line, in_box, in_mosaics, switched = "", False, False, False
        for column, byte in enumerate(data):
            code = byte & 0x7F if byte.bit_count() & 1 else 0x20
            if code in (_START_BOX, _END_BOX):
                in_box = code == _START_BOX
            elif code in _LETTER_COLOURS or code in _MOSAIC_COLOURS:
                in_mosaics = code in _MOSAIC_COLOURS
            switched ^= code == _SWITCH_SET
            is_letter = code >= 0x20 and not (in_mosaics and code & 0x20)
            character = sets[switched].basic[code - 0x20] if is_letter else " "
            line += placed.get(column, character) if in_box or not self.is_boxed else " "
        return " ".join(line.split())

    def _placed(self, characters: CharacterSet) -> dict[int, dict[int, str]]:
        """By row and column, the characters that replace plainer ones."""
        placed: dict[int, dict[int, str]] = {}
        row = 0
        # Diacritics go on a Latin set without its national characters.
        basic = PLAIN.basic if characters.supplement == PLAIN.supplement else characters.basic
        for _, data in sorted(self._enhancements.items()):
            triplets = (read_triplet(data[at : at + 3]) for at in range(1, _COLUMNS, 3))
            for triplet in filter(None, triplets):
                address, mode, code = triplet & 0x3F, triplet >> 6 & 0x1F, (triplet >> 11) - 0x20
                if address >= _COLUMNS:
                    if mode == _ENDS:
                        return placed
                    row = address - _COLUMNS if mode in _SETS_ROW else row
                elif code >= 0 and (mode == _BASIC or mode >= _SUPPLEMENT):
                    character = (characters.supplement if mode == _SUPPLEMENT else basic)[code]
                    if mode > _PLAIN:
                        character = with_diacritic(character, mode - _PLAIN)
                    elif (mode, character) == (_PLAIN, "*"):
                        character = "@"
                    placed.setdefault(row, {})[address] = character
        return placed


def _in_reading_order(line: str) -> str:
    """Rows are sent as they look, from left to right."""
    turned = line[::-1].translate(str.maketrans("()<>", ")(><"))
    return _LEFT_TO_RIGHT.sub(lambda run: run[0][::-1], turned)
