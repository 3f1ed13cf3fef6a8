import subprocess
import sys

HEADER = "from streamsal.stream.kernels import kernel\n"


def test_an_edit_reaches_the_cached_kernels_of_other_files(tmp_path):
    def write(name, text):
        (tmp_path / f"{name}.py").write_text(HEADER + text)

    def run():
        script = "from outer import f; print(f(), len(f.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-Bc", script], cwd=tmp_path).split()

    write("constants", "SCALE = 1")
    write("inner", "@kernel\ndef h(): return 1")
    write("middle", "import inner\n@kernel\ndef g(): return inner.h()")
    imports = "from constants import SCALE\nfrom middle import g\n"
    write("outer", imports + "@kernel\ndef f(): return SCALE * g()")
    assert [run(), run()] == [[b"1", b"0"], [b"1", b"1"]]
    write("inner", "@kernel\ndef h(): return 2")
    assert run() == [b"2", b"0"]
    write("constants", "SCALE = 3")
    assert run() == [b"6", b"0"]
