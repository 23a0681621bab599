"""The errors that users are meant to read."""


class NmtError(ValueError):
    """Something the user can put right. The message is one line and says how."""


class NoNetworkError(NmtError):
    """A download was needed on a machine that has no network."""


class DivergedError(NmtError):
    """The training loss stopped being a finite number."""
