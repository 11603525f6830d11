"""The station's SQLite file: flights, each version of their results, and reviews."""

from groundstation.store.store import Store

__all__ = ["Store"]
