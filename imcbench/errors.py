"""The two errors that users and plugins meet, and the notice of what was done for them."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad usage or input. The command line prints the message alone and exits with status 2."""


class NotApplicable(ValueError):
    """Raised by a method or masking that cannot apply to the data. The run is `skipped`."""


class Notice(UserWarning):
    """Says how a doubt about the input was settled, and names the option that undoes it."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest valid one and all the choices."""
    choices = sorted(valid)
    nearest = get_close_matches(name.lower(), choices, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listing = f"Choose from: {', '.join(choices)}." if choices else "There are none."
    return InputError(f"Unknown {kind} {name!r}.{hint} {listing}")
