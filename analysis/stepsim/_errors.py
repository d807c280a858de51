"""What the package raises, and what the library's exceptions become."""


class StepsimError(Exception):
    """Any failure of stepsim."""

    exit_code = 1


class InputError(StepsimError):
    """A scenario or an argument is wrong. The message says where, and how to mend it."""

    exit_code = 2


class CannotRunError(StepsimError):
    """The job is out of memory, or its ranks wait for each other."""

    exit_code = 3


class StepsimWarning(UserWarning):
    """Something to know about a run that went on all the same."""


class ResultError(InputError):
    """A result is missing, damaged, from another program or from a newer stepsim."""
