class Error(Exception):
    """The base of everything that fieldgrad raises on purpose."""


class InputError(Error, ValueError):
    """The problem, or a file that it names, is wrong."""


class UsageError(Error, ValueError):
    """An array has the wrong shape, type or device, or a name is unknown."""


class ConvergenceError(Error, RuntimeError):
    """A solver missed its tolerance."""

    last_converged: object = None
    """After a large deformation that failed part way: the Solution of its last load step.

    After a training that diverged: the best result until then.
    """


class ResourceError(Error, RuntimeError):
    """There is no such device, or too little memory or disk space."""


class Note(UserWarning):
    """Something about a result that its user should know."""
