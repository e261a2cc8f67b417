"""What is raised for bad input. Each message says what was expected, what was found, and where."""


class ClauseLensError(ValueError):
    """A mistake that the user can mend."""


class TableError(ClauseLensError):
    """A file cannot be read as a table."""


class DatabaseError(TableError):
    """A database cannot be reached, or a query fails or has no rows."""


class DataError(ClauseLensError):
    """Rows or a target do not suit the model."""


class SettingError(ClauseLensError):
    """A setting is unknown or out of range."""


class ModelFileError(ClauseLensError):
    """A model file is damaged, foreign or too new."""


class MissingFolderError(ClauseLensError, FileNotFoundError):
    """A file cannot be saved, since its folder does not exist."""


class DataWarning(UserWarning):
    """Rows or a target can be learnt from, but probably not as their owner meant."""


class BaselineWarning(DataWarning):
    """A fitted model predicts no better than a constant."""
