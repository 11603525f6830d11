"""Looking after the board between flights: the pre-flight check, flights off it, and models and profiles onto it."""
