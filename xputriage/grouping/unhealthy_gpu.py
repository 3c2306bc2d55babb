"""The cause of the failures that are put down to a sick card, and not to their tests."""

from zlib import crc32

from xputriage.model.causes import Fact
from xputriage.rules.context import AdviceStep
from xputriage.rules.rule import Rule, Search
from xputriage.util.patterns import encode
from xputriage.util.text import fit_on_line

# No message decides it, so it is in no rule file.
RULE = Rule(
    "sick-card",
    "device-lost",
    0,
    "A sick card: {sick_card}",
    "After these tests failed, the card could not run the simplest kernel in a new process. So "
    "they say nothing about the tests, although the first of them may have wedged the card.",
    (
        AdviceStep(
            "Look for a GPU hang or reset in the kernel log (dmesg), then reset or reboot.", {}, {}
        ),
        AdviceStep(
            "Once `xputriage recheck --probe device` passes there, run these tests again.", {}, {}
        ),
    ),
    Search((), frozenset(), (), (), (), ()),
    location="",
    owner="the machine",
    probe="device",
)


def cause(card: str, message: str) -> tuple[str, str, dict[str, Fact]]:
    """Return the group's id, the evidence and the facts."""
    return f"{RULE.id}-{crc32(encode(card)):08x}", fit_on_line(message), {"sick_card": card}
