"""`streamsal evaluate content`: how much of each kind was found, with every mistake."""

import json
import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamsal.cli.display import clock, printable
from streamsal.cli.options import Assignments, Config, gather_settings
from streamsal.errors import StreamsalError
from streamsal.events import Content

if TYPE_CHECKING:
    from streamsal.evaluation.content import ContentScore

log = logging.getLogger(__name__)


def command(
    source: Annotated[
        str, typer.Argument(help="Video, which is judged with hindsight, or its saved events.")
    ],
    labels: Annotated[
        Path,
        typer.Option(metavar="FILE", help="JSON, a table of start, end and kind, or a Kodi EDL."),
    ],
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """The share of advert time found and of programme time lost, with each mistake listed."""
    from streamsal.cli.results import events_of, refuse_excerpt
    from streamsal.evaluation.content import ContentScore
    from streamsal.evaluation.content_labels import read_content_labels
    from streamsal.outputs.exports.saved import choose_run

    truth = read_content_labels(labels)
    refuse_excerpt(gather_settings(config, assignments))
    events = list(events_of(source, "content", config, assignments))
    if (sources := len({event.source for event in events})) != 1:
        raise StreamsalError(f"{source} must hold the events of one source, not of {sources}")
    run = choose_run(events, "adverts")
    if labels.suffix.lower() == ".edl" and (lead := run.started and run.started.lead):
        # A player counts from the first sound.
        truth = [s._replace(start=max(s.start - lead, 0), end=s.end - lead) for s in truth]
    if (last := max((label.end for label in truth), default=0)) > run.reached + 1:
        log.warning("the labels run to %g s, but the source ends at %.2f s", last, run.reached)
    found = [event for event in run.events if isinstance(event, Content)]
    score = ContentScore(found, truth, run.reached)
    kinds = sorted({kind for piece in score.pieces for kind in piece[2:]})
    (_print_table if sys.stdout.isatty() else _print_line)(score, kinds)


def _print_line(score: "ContentScore", kinds: list[str]) -> None:
    fields = {
        "adverts_found": score.recall("advert"),
        "programme_lost": score.programme_lost,
        "kinds": {
            kind: {
                "seconds": round(score.seconds(labelled=kind), 3),
                "recall": score.recall(kind),
                "precision": score.precision(kind),
            }
            for kind in kinds
        },
        "mistakes": [mistake._asdict() for mistake in score.mistakes],
    }
    print(json.dumps(fields), flush=True)


def _print_table(score: "ContentScore", kinds: list[str]) -> None:
    found, lost = _percent(score.recall("advert")), _percent(score.programme_lost)
    print(f"advert time found: {found}\nprogramme time lost: {lost}\n")
    print(f"{'':10}{'seconds':>10}{'recall':>10}{'precision':>10}")
    for kind in kinds:
        shares = "".join(f"{_percent(s):>10}" for s in (score.recall(kind), score.precision(kind)))
        print(f"{printable(kind):10}{score.seconds(labelled=kind):10.1f}{shares}")
    print(end="\n" if score.mistakes else "")
    for start, end, labelled, called in score.mistakes:
        print(f"{clock(start)} to {clock(end)}  {labelled} was called {printable(called)}")


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
