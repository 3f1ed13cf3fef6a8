"""Reading the fields of a header."""


class Bits:
    """Past the end, it raises `ValueError`."""

    def __init__(self, header: bytes | memoryview) -> None:
        self.text, self.at = f"{int.from_bytes(header):0{8 * len(header)}b}", 0

    def read(self, count: int) -> int:
        self.at += count
        return int(self.text[self.at - count : self.at], 2)

    def skip(self, count: int) -> None:
        self.at += count

    def golomb(self) -> int:
        return self.read(2 * (self.text.index("1", self.at) - self.at) + 1) - 1

    def skip_golombs(self, count: int) -> None:
        for _ in range(count):
            self.golomb()
