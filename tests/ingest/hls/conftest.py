import pytest

from tests.ingest.servers import files
from tests.support import analysed


@pytest.fixture(scope="package")
def film(recode):
    """Sixteen seconds with a key frame in each."""
    return recode("film.mp4", "-s 320x180 -c:a aac -sc_threshold 0", seconds=16)


@pytest.fixture(scope="package")
def clean(film):
    return analysed(film, only="shots,signals")


@pytest.fixture(scope="package")
def package(film, ffmpeg, tmp_path_factory):
    """The pages of the film as HLS: `/NAME.m3u8` lists `/NAME0`, `/NAME1` and so on."""

    def make(options="", name="v", seconds=2):
        folder = tmp_path_factory.mktemp("hls")
        hls = f"-f hls -hls_time {seconds} -hls_list_size 0 -hls_fmp4_init_filename {name}.mp4"
        arguments = f"-c copy {hls} {options} -hls_segment_filename".split()
        pattern = f"{name}.all" if "single_file" in options else f"{name}%d"
        ffmpeg("-i", film, *arguments, folder / pattern, folder / f"{name}.m3u8")
        return files(folder)

    return make
