"""Why there is no answer. `unknown` and `invalid` are answers, not errors."""


class Error(Exception):
    """The program could not be run, failed, or gave up before it had anything to tell."""


class InputError(Error, ValueError):
    """A problem, a file or an option is refused. The message quotes the line that is at fault."""


class OpacertWarning(UserWarning):
    """What the program would print as a warning."""
