"""The failures that end a command with a message, each with its exit status."""


class Error(Exception):
    """A failure that is neither the input's nor the simulated drive's."""

    exit_status = 1


class InputError(Error):
    """Bad usage, settings or input."""

    exit_status = 2


class FaultError(Error):
    """The simulation found wrong data, a broken rule or a stuck request."""

    exit_status = 3
