"""`streamsal vocabulary`: fit and save the visual and aural words of the scene graph."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamsal.cli.display import progress_bar
from streamsal.cli.options import (
    Assignments,
    Config,
    Force,
    gather_settings,
    input_files,
    refuse_existing,
)
from streamsal.errors import StreamsalError, UsageError
from streamsal.events import Stream
from streamsal.files import whole_file

if TYPE_CHECKING:
    from streamsal.settings import Settings
    from streamsal.stream.block import Block

log = logging.getLogger(__name__)


def command(
    sources: Annotated[list[str], typer.Argument(help="Footage like that to be analysed.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="WORDS.npz", help="The file to write.")
    ],
    force: Force = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Fit 100 SIFT words and 100 MFCC words, for the setting scenes.vocabulary."""
    from streamsal.scenes.bags import fit_vocabularies
    from streamsal.scenes.vocabulary import save_vocabularies

    scenes = {"features": ["sift", "mfcc"]}
    settings = gather_settings(config, assignments, only=["scenes"], scenes=scenes)
    inputs = [path for source in sources for path in input_files(source, config)]
    with whole_file(output, inputs) as partial:
        refuse_existing(output, force)
        vocabularies = fit_vocabularies(_blocks(sources, settings))
        if not vocabularies:
            raise StreamsalError("the footage is blank and silent, so it has no words to learn")
        save_vocabularies(partial, vocabularies)
    log.info("saved %s words in %s", " and ".join(vocabularies), output)


def _blocks(sources: list[str], settings: "Settings") -> Iterator["Block"]:
    from streamsal.pipeline.ingest import read_blocks

    for source in sources:
        duration = None
        with progress_bar("sampling") as progress:
            for block in read_blocks(source, settings):
                for event in block.select(Stream):
                    if event.live and settings.input.reconnect:
                        raise UsageError("this needs a source that ends, not a live feed")
                    duration = duration or event.duration
                progress(block.now, duration)
                yield block
