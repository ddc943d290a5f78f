import time

from click.testing import CliRunner

from limpet.cli.service import logs


def test_following_goes_on_after_a_full_log_is_set_aside(paths, monkeypatch):
    def events():
        yield paths.log.write_text("one\ntwo\nthree\n")
        yield paths.log.rename(paths.log.with_suffix(".log.1"))
        yield paths.log.write_text("four\n")
        raise KeyboardInterrupt

    paths.log.parent.mkdir(parents=True, exist_ok=True)
    paths.log.write_text("one\ntwo\n")
    happening = events()
    monkeypatch.setattr(time, "sleep", lambda seconds: next(happening))
    assert CliRunner().invoke(logs, ["-n", "1", "-f"]).stdout == "two\nthree\nfour\n"
