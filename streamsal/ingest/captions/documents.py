"""TTML and EBU STL, which ttconv reads into one model.

Its own way from there to cues lays out every moment of the document anew, which takes many
seconds for a feature film. Only words and times are needed here.
"""

import logging
import math
import re
import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple
from xml.etree import ElementTree

from ttconv import model
from ttconv.imsc import attributes, namespaces, reader
from ttconv.imsc.attributes import TemporalAttributeParsingContext as Clock
from ttconv.stl.datafile import DataFile
from ttconv.style_properties import DisplayType, StyleProperties, VisibilityType
from ttconv.time_code import SmpteTimeCode

from streamsal.ingest.captions.markup import tidy
from streamsal.ingest.captions.timed_text import MAX_CUE_CHARACTERS, Document, TimedText

_MOST_ELEMENTS = 200_000  # Ten times those of a feature film.
_MOST_CHARACTERS = 32 << 20  # In all cues: a paragraph is repeated whenever a part of it changes.
_MOST_STEPS = 100  # Of one element's animation: each lays out all within it anew.
_UNENDING = 10.0  # Seconds for the last text, if it has no end.
_FOREVER = 10**9
_TIMED = {f"{{{namespaces.TTML}}}{name}" for name in ("div", "p", "span", "set")}
_STL_HEADER, _STL_BLOCK, _STL_COMMENT_FLAG = 1024, 128, 15
_DRAFT_NAMESPACE = re.compile(r"http://www\.w3\.org/2006/\d\d/ttaf1")
_LOOSE_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+)([.:]\d+)?(?:\.\d+)?")
_LOSES_TEXT = re.compile(
    r"Bad (begin|end|dur|ttp:timeBase|ttp:dropMode)|ttp:(frame|tick)Rate|Children"
    "|More than one body|Invalid TTI|Unknown GSI DFC"
)
_HIDING = {
    StyleProperties.Display: DisplayType.none,
    StyleProperties.Visibility: VisibilityType.hidden,
}


class _Showing(NamedTuple):
    """When an element is shown, and the `origin` from which the times within it count."""

    origin: float = 0.0
    start: float = 0.0
    end: float = math.inf

    def part(self, begin: Fraction | None, end: Fraction | None) -> "_Showing":
        origin = round(self.origin + float(begin or 0), 6)
        stop = math.inf if end is None else round(self.origin + float(end), 6)
        return _Showing(origin, max(self.start, origin), min(self.end, stop))


class _Fault(Exception):
    """Not a `ValueError`, which ttconv would catch."""


class _Strict(logging.Handler):
    """ttconv logs a fault and goes on. Those of style do not matter; the rest must stop it."""

    def emit(self, record: logging.LogRecord) -> None:
        if _LOSES_TEXT.match(message := record.getMessage()):
            raise _Fault(message[:120])


logging.getLogger("ttconv").addHandler(_Strict(logging.ERROR))
logging.getLogger("ttconv").propagate = False
_FAULTS = (_Fault, ElementTree.ParseError, ArithmeticError, AttributeError, TypeError, RuntimeError)


def parse_ttml(text: str) -> Document:
    """Raises `ValueError` for a broken document."""
    if re.search("<!(ENTITY|ATTLIST)", text):  # Either can make a small file huge.
        raise ValueError("TTML may not declare XML entities or attributes")
    if text.count("<") - text.count("</") > _MOST_ELEMENTS:
        raise ValueError(f"it is over the limit of {_MOST_ELEMENTS} XML elements")
    try:
        root = ElementTree.fromstring(_DRAFT_NAMESPACE.sub(namespaces.TTML, text.strip()))
        _conform(root)
        clock = Clock(
            attributes.FrameRateAttribute.extract(root),
            attributes.TickRateAttribute.extract(root),
            attributes.TimeBaseAttribute.extract(root),
            attributes.DropModeAttribute.extract(root),
        )
        for body in root.iterfind("{*}body"):
            _state_times(body, 0.0, clock)
        if (document := reader.to_model(ElementTree.ElementTree(root))) is None:
            raise ValueError("it is XML, but not TTML")
        counting = None
        if clock.time_base is attributes.TimeBase.smpte:
            drops = clock.drop_mode is not attributes.DropMode.nonDrop
            counting = _counting(clock.frame_rate, drops)
        return Document(_cues(document), document.get_lang(), counting)
    except RecursionError:
        raise ValueError("its elements or styles are nested too deeply") from None
    except _FAULTS as error:
        raise ValueError(str(error)) from None


def parse_stl(data: bytes) -> Document:
    """Raises `ValueError` for a broken file."""
    try:
        file = DataFile(data[:_STL_HEADER])
        for at in range(_STL_HEADER, len(data), _STL_BLOCK):
            block = data[at : at + _STL_BLOCK]
            if block[_STL_COMMENT_FLAG : _STL_COMMENT_FLAG + 1] != b"\1":
                file.last_end_time = None  # Else it leaves out what overlaps the subtitle before.
                file.process_tti_block(block)
        cues = _cues(file.get_document())
    except struct.error:
        raise ValueError("it is cut short") from None
    except _FAULTS as error:
        raise ValueError(str(error)) from None
    start = ":".join(re.findall("..", file.gsi.TCP.decode())) if file.gsi.TCP.isdigit() else None
    return Document(cues, file.get_language(), _counting(file.get_fps(), None), start)


def _counting(rate: Fraction, drops: bool | None) -> Callable[[int, int, int], float]:
    return lambda *clock: float(SmpteTimeCode(*clock, 0, rate, drops).to_temporal_offset())


def _conform(root: ElementTree.Element) -> None:
    """Mend what players accept: no namespace, loose times, and paragraphs outside a division."""
    for element in root.iter():
        if not element.tag.startswith("{"):
            element.tag = f"{{{namespaces.TTML}}}{element.tag}"
        for name in element.attrib.keys() & {"begin", "end", "dur"}:
            time = element.attrib[name].strip().replace(",", ".").replace(";", ":")
            if clock := _LOOSE_CLOCK.fullmatch(time):
                time = "{:0>2}:{:0>2}:{:0>2}{}".format(*clock.groups(""))
            element.set(name, time + "s" * time.replace(".", "").isdigit())
    for body in root.iterfind("{*}body[{*}p]"):
        division = ElementTree.Element(f"{{{namespaces.TTML}}}div", body.attrib)
        division.extend(body)
        body.clear()
        body.append(division)


def _state_times(element: ElementTree.Element, earliest: float, clock: Clock) -> float:
    """Give it and all within it a plain `begin` and `end`, and return when it is over.

    Times count from the parent's beginning. Left to ttconv, a container that has no stated end is
    cut short by as much as it begins late, and a sequence fails at a part that never ends.
    """
    begin = earliest + float(attributes.BeginAttribute.extract(clock, element) or 0)
    ends = (
        (earliest, attributes.EndAttribute.extract(clock, element)),
        (begin, attributes.DurAttribute.extract(clock, element)),
    )
    stated = min((start + float(time) for start, time in ends if time is not None), default=None)
    in_sequence, length = element.attrib.pop("timeContainer", None) == "seq", 0.0
    for child in element:
        if child.tag in _TIMED:
            length = max(length, _state_times(child, length if in_sequence else 0.0, clock))
        if in_sequence:  # There, bare text takes no time.
            child.tail = None
    if in_sequence:
        element.text = None
    if any(text and text.strip() for text in (element.text, *(child.tail for child in element))):
        length = _FOREVER
    element.attrib.pop("dur", None)
    element.set("begin", f"{begin:.9f}s")
    element.set("end", f"{_FOREVER if stated is None else max(stated, begin):.9f}s")
    return begin + length if stated is None else max(stated, begin)


def _cues(document: model.ContentDocument) -> list[TimedText]:
    body, cues, size = document.get_body(), [], 0
    for paragraph, showing in () if body is None else _within(body, model.P, _Showing()):
        for cue in _paragraph_cues(paragraph, showing):
            cues.append(cue)
            if (size := size + len(cue[2])) > _MOST_CHARACTERS:
                raise ValueError("it has too much text")
    # Text with no end stays on the screen, but it has been said when the next begins.
    starts = sorted(start for start, _, text in cues if text)
    for index, (start, end, text) in enumerate(cues):
        if end >= _FOREVER:
            later = bisect_right(starts, start)
            cues[index] = start, starts[later] if later < len(starts) else start + _UNENDING, text
    return [(start, end, tidy(text)) for start, end, text in cues]


def _paragraph_cues(paragraph: model.P, showing: _Showing) -> Iterator[TimedText]:
    """One for each stretch in which the paragraph shows the same."""
    pieces: list[str] = []
    changes: defaultdict[float, set[int]] = defaultdict(set)  # The pieces that come or go.
    space = ""
    for child in paragraph:
        for leaf, (_, first, last) in _within(child, (model.Text, model.Br), showing):
            text = "\n" if isinstance(leaf, model.Br) else leaf.get_text()
            if isinstance(leaf, model.Text) and leaf.parent().get_space().value != "preserve":
                text = text.replace("\n", " ")
            if text.strip():
                changes[first].add(len(pieces))
                changes[last].add(len(pieces))
                pieces.append(space + text)
                space = ""
            elif text:
                space = "\n" if "\n" in text + space else " "
    shown: set[int] = set()
    for first, last in pairwise(sorted(changes)):
        shown ^= changes[first]
        yield first, last, "".join(pieces[index] for index in sorted(shown))
        if len(shown) > MAX_CUE_CHARACTERS:  # The cue just given will be refused.
            return


def _within(
    element: model.ContentElement, kinds: type | tuple[type, ...], parent: _Showing
) -> Iterator[tuple[model.ContentElement, _Showing]]:
    """The elements of these kinds, once for each time that they are shown."""
    if isinstance(element, model.Rt | model.Rp):
        return
    limits = [parent]
    if (region := element.get_region()) is not None:
        framed = _showings(region, parent._replace(origin=0.0))
        limits = [showing._replace(origin=parent.origin) for showing in framed]
    for showing in (showing for limit in limits for showing in _showings(element, limit)):
        if isinstance(element, kinds):
            yield element, showing
        else:
            for child in element:
                yield from _within(child, kinds, showing)


def _showings(element: model.ContentElement, parent: _Showing) -> Iterator[_Showing]:
    """The stretches of its parent's in which neither its times nor its styles hide it."""
    own = parent.part(element.get_begin(), element.get_end())
    steps = [
        (own.part(step.begin, step.end), step)
        for step in element.iter_animation_steps()
        if step.style_property in _HIDING
    ]
    if len(steps) > _MOST_STEPS:
        raise ValueError(f"an element is hidden or shown over {_MOST_STEPS} times")
    edges = {own.start, own.end, *(edge for on, _ in steps for edge in (on.start, on.end))}
    for start, end in pairwise(sorted(edge for edge in edges if own.start <= edge <= own.end)):
        styles = {key: element.get_style(key) for key in _HIDING}
        styles |= {
            step.style_property: step.value for on, step in steps if on.start <= start < on.end
        }
        if not any(styles[key] is hides for key, hides in _HIDING.items()):
            yield _Showing(own.origin, start, end)
