"""What every section of the settings file derives from."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A field whose default is None gives `examples`, and the file shows the first, commented out."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
