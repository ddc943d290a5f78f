"""What plugins, skills, page reading and Word export cost, at a usual size and at ten times that."""

import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

from limpet.paths import Paths, write_private
from limpet.tools.plugins import load_plugins
from limpet.tools.skills import Skills
from limpet.tools.web.article import article
from limpet.writing.word import as_word

PLUGIN = (
    'from limpet import tool\n\n@tool\ndef tide_{0}(port: str, days: int = 1):\n    """Next high tide."""\n'
)
SKILL = "---\nname: skill-{0}\ndescription: Write report {0}.\n---\n" + "One more step to follow.\n" * 200
PARAGRAPH = (
    "<p>On day {0} the limpet grazed and came home, as <a href=/study/{0}>a study</a> had foretold.</p>"
)
SECTION = (
    "Day {0}: see [a study](https://shore.example/{0}).\n\n| Tide | Time |\n|---|---|\n| High | noon |\n\n"
)


def report(name, work):
    times = []
    for _ in range(5):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    print(f"{name}: {statistics.median(times) * 1000:.0f} ms")


def main():
    with tempfile.TemporaryDirectory() as folder:
        paths = Paths.discover(Path(folder))
        report("no plugins", partial(load_plugins, paths))
        for scale in (1, 10):
            for number in range(200 * scale):
                write_private(paths.tools / f"tide_{number}.py", PLUGIN.format(number))
            for number in range(50 * scale):
                write_private(paths.skills / f"skill-{number}" / "SKILL.md", SKILL.format(number))
            page = "".join(map(PARAGRAPH.format, range(500 * scale)))
            report(f"{200 * scale} plugin files", partial(load_plugins, paths))
            report(f"{50 * scale} skills", Skills(paths).list)
            report(f"a page of {500 * scale} paragraphs", partial(article, page, "https://shore.example/"))
            markdown = "".join(map(SECTION.format, range(100 * scale)))
            report(f"a Word file with {100 * scale} links and tables", partial(as_word, markdown))


if __name__ == "__main__":
    main()
