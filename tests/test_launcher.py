from harness import __version__


def test_the_launcher_starts_the_cli(box):
    assert box.harness("--version").out == f"harness {__version__}\n"
