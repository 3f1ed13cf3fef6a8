"""A whole source, analysed once: its parts, their table, and the file that keeps it."""

from streamsal.programme.programme import Programme
from streamsal.programme.table import Row

__all__ = ["Programme", "Row"]
