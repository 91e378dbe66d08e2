"""Exceptions. Each is also the built-in exception that Python code would expect."""


class IsophoneError(Exception):
    """The base of every exception that isophone raises."""


class SettingError(IsophoneError, ValueError):
    """An option has a value that cannot be used."""


class DataError(IsophoneError, ValueError):
    """The input was read, but cannot support the job: NaN, a wrong shape, too little speech."""


class FormatError(DataError):
    """A recording, label file or table is damaged, or in a form that is not read."""


class ModelError(FormatError):
    """A model file is damaged, of the wrong kind, or from a newer version."""


class FileError(IsophoneError, OSError):
    """A file cannot be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or folder does not exist."""


class WorkerError(IsophoneError, RuntimeError):
    """Threads could not start, or a Dask worker failed."""


class FileWarning(UserWarning):
    """Some files were left out or cut short. A result's ``problems`` lists them."""
