"""From samples and a recipe to a model."""
