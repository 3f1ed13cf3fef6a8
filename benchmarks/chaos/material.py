"""One programme, packaged in every way that the senders need."""

from pathlib import Path

from benchmarks import inputs, peers

SEGMENT = 2  # Seconds, and a group of pictures.
DEAD_AIR = 100, 130  # Black and silent in the programme itself.
RESTART_OFFSET = 50_000  # Seconds between the timestamps of an encoder's two lives.

_MULTIPLEXES = {
    "main": "",
    "backup": "-mpegts_service_id 7 -mpegts_start_pid 0x200 -mpegts_pmt_start_pid 0x1100",
    "restarted": f"-output_ts_offset {RESTART_OFFSET}",
}


def build(seconds: int) -> Path:
    """A folder with `main.ts`, `backup.ts`, `restarted.ts` and HLS segments."""
    folder = peers.BUILD / "chaos" / str(seconds)
    if (folder / "done").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    dead = "enable='between(t,{},{})'".format(*DEAD_AIR)
    for name, size in ("programme", "320:184"), ("advert", "416:240"):
        inputs.ffmpeg(
            *("-stream_loop", 9, "-i", inputs.FILMS / "big_buck_bunny.ts", "-t", seconds),
            *("-vf", f"setpts=PTS-STARTPTS,fps=25,scale={size},drawbox=t=fill:c=black:{dead}"),
            *("-af", f"aresample=48000:async=1:first_pts=0,volume=0:{dead}", "-c:a", "aac"),
            *("-preset", "superfast", "-g", 25 * SEGMENT, "-sc_threshold", 0),
            folder / f"{name}.mp4",
        )
        _segment(folder, name, "fmp4", "m4s")
    _segment(folder, "programme", "mpegts", "ts")
    for name, options in _MULTIPLEXES.items():
        copy = "-i", folder / "programme.mp4", "-c", "copy"
        inputs.ffmpeg(*copy, *options.split(), folder / f"{name}.ts")
    (folder / "done").touch()
    return folder


def _segment(folder: Path, name: str, kind: str, ending: str) -> None:
    inputs.ffmpeg(
        *("-i", folder / f"{name}.mp4", "-c", "copy", "-hls_time", SEGMENT, "-hls_list_size", 0),
        *("-hls_segment_type", kind, "-hls_fmp4_init_filename", f"{name}-init.mp4"),
        *("-hls_segment_filename", folder / f"{name}%d.{ending}", folder / f"{name}.{ending}.m3u8"),
    )
