"""Which of Level Zero's GPUs PyTorch sees, and in what order."""

from collections.abc import Sequence
from typing import NamedTuple

SELECTOR = "ONEAPI_DEVICE_SELECTOR"


class Listed(NamedTuple):
    """A GPU as Level Zero lists it."""

    driver: int
    integrated: bool


def is_selected(position: int, selector: str) -> bool:
    """Apply SYCL's selector, such as `level_zero:0,1;!level_zero:1`. A discard always wins."""
    terms = [term.strip() for term in selector.lower().split(";") if term.strip()]

    def names(term: str) -> bool:
        backend, _, devices = term.lstrip("!").partition(":")
        cards = {device.strip().partition(".")[0] for device in devices.split(",")}
        return backend in ("*", "level_zero") and bool(cards & {"*", "gpu", str(position)})

    accepts = [term for term in terms if not term.startswith("!")]
    is_accepted = not accepts or any(map(names, accepts))
    return is_accepted and not any(names(term) for term in terms if term.startswith("!"))


def seen_by_pytorch(gpus: Sequence[Listed], selector: str) -> list[int]:
    """Return their positions. PyTorch takes one driver's, and integrated ones only if it must."""
    chosen = [position for position in range(len(gpus)) if is_selected(position, selector)]
    chosen = [position for position in chosen if not gpus[position].integrated] or chosen
    return [position for position in chosen if gpus[position].driver == gpus[chosen[0]].driver]
