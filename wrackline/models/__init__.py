"""Models as data: their file, and inference in plain numpy."""

from wrackline.models.files import DEFAULT_STARTER, STARTERS, load_model, model_path, save_model
from wrackline.models.model import Model

__all__ = ["DEFAULT_STARTER", "STARTERS", "Model", "load_model", "model_path", "save_model"]
