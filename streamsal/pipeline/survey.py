"""Analysing a whole source into a `Programme`, or reading the analysis that was saved of it."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from streamsal.analyses import Analysis
from streamsal.errors import UsageError
from streamsal.events import AnyEvent, Content, Stream, shifted
from streamsal.files import whole_file
from streamsal.ingest.source import Source, public_name, source_name
from streamsal.pipeline.plan import Plan
from streamsal.programme import Programme
from streamsal.programme.recipe import analysis_tables, recipe_for
from streamsal.programme.saved import DamagedAnalysis, is_analysis, read_analysis, write_analysis
from streamsal.settings import Settings, merge, parse_settings
from streamsal.status import Progress
from streamsal.stream.block import Block, Junction

log = logging.getLogger(__name__)

_TICKS_JOINED = 120  # A tick's small arrays cost many times what they hold.


def survey(
    source: Source,
    settings: Settings,
    progress: Progress | None = None,
    analysis: Path | None = None,
    supplied: Sequence[Analysis] = (),
) -> Programme:
    """With `analysis`, everything is analysed and saved there, unless what it holds still fits."""
    if isinstance(source, str) and is_analysis(source):
        raise UsageError(f"{source} is a saved analysis; name the video, and it with --analysis")
    if analysis is None:
        return _analyse(source, settings, progress, supplied)
    settings, path = replace(settings, only=None), source if isinstance(source, str) else None
    # Nothing tells whether a program's own operators are the same again.
    recipe = recipe_for(None if supplied else path, settings)
    if os.path.lexists(analysis) and os.path.getsize(analysis):
        try:
            saved = read_analysis(analysis)
            difference = recipe.difference(saved.recipe)
            if path and not difference:
                name, url = source_name(path, settings.name), public_name(path)
                return _counted(saved.programme(settings, path, name=name, url=url), settings)
            if recipe.source:
                log.info("the analysis in %s is %s; analysing again", analysis, difference)
        except DamagedAnalysis as error:
            log.warning("%s; analysing again", error)
    with whole_file(analysis) as partial:
        programme = _analyse(source, _uncounted(settings), progress, supplied)
        write_analysis(partial, programme, recipe)
    return _counted(programme, settings)


def reopen(path: str, overrides: Mapping[str, Any]) -> Programme:
    """A saved analysis, with any of the settings that need no new one."""
    saved = read_analysis(path)
    settings = parse_settings(merge(saved.settings, overrides))
    made, asked = (analysis_tables(each) for each in (parse_settings(saved.settings), settings))
    changed = [key for key in made if made[key] != asked[key] and key != "plugins"]
    for key in [*changed, *(["subtitles"] if overrides.get("subtitles") else [])]:
        raise UsageError(f"other settings of {key} need the video, not its saved analysis")
    return _counted(saved.programme(settings, name=settings.name), settings)


def _uncounted(settings: Settings) -> Settings:
    return replace(settings, scenes=settings.scenes.with_count(None))


def _counted(programme: Programme, settings: Settings) -> Programme:
    """What is saved holds the scenes that were found unasked, so that it serves any count."""
    return programme.with_scenes(count) if (count := settings.scenes.count) else programme


def _analyse(
    source: Source, settings: Settings, progress: Progress | None, supplied: Sequence[Analysis]
) -> Programme:
    from streamsal.pipeline.engine import Engine

    breaks = replace(settings.breaks, count=None, every=None)
    live = replace(_uncounted(settings), realtime=False, breaks=breaks)
    plan = Plan(live, supplied, hindsight=True)
    events: list[AnyEvent] = []
    joined: list[Block] = []
    ticks: list[Block] = []

    def emit(event: AnyEvent) -> None:
        if isinstance(event, Stream) and event.live and not settings.input.ends:
            raise UsageError(
                "this is a live feed; --set input.reconnect=false reads it until it stops"
            )
        events.append(event)

    def keep(tick: Block) -> None:
        ticks.append(tick)
        if len(ticks) == _TICKS_JOINED:
            joined.append(Block.join(ticks))
            ticks.clear()

    decider = Engine(source, live, progress, plan).run(emit, keep)
    index, path = decider.index, source if isinstance(source, str) and source != "-" else None
    own = [shifted(event, -index.start) if index.start else event for event in events]
    values = Block.join([*joined, *ticks, Block(events=own)])
    joined.clear()
    if "content" in plan.needed:
        from streamsal.content.detector import review

        as_it_ran = Programme(values, index)
        values = as_it_ran.revised(Content, map(as_it_ran.stamp, review(values)))
    if not settings.only:  # Glimpses are half of it all, and only content is decided from them.
        values = replace(values, evidence=[e for e in values.evidence if isinstance(e, Junction)])
    programme = Programme(values, index, decider.origin, settings, path)
    return programme.with_scenes(settings.scenes.count) if "scenes" in plan.needed else programme
