"""The commands in the pages of the manual."""

import re
import textwrap

from harness import ROOT


def blocks(page, heading=None, language="sh"):
    """The fenced blocks of a page, or of one of its sections."""
    text = (ROOT / "docs" / page).read_text()
    if heading:
        text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL)
    assert found, f"{page} has no commands under {heading}"
    return [textwrap.dedent(block) for block in found]


def follow(stock, nodes, page, heading=None, only=slice(None), **options):
    """Runs each block on the hosts that its first line names. Returns what they printed."""
    output = ""
    for block in blocks(page, heading)[only]:
        places = {"the controller": stock.controllers[:1], "each controller": stock.controllers,
                  "a backup controller": stock.controllers[1:],
                  "every node": nodes, "the database's host": ["head"]}
        for name in places[re.match(f"# On ({'|'.join(places)})", block)[1]]:
            result = stock[name].shell(block, **options)
            output += result.stdout + result.stderr
    return output
