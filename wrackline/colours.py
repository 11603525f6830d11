"""The plain colour names by which items are sorted. A clear item cannot be told from a white one from the air."""

CLEAR_OR_WHITE = "clear or white"
GREY_OR_BLACK = "grey or black"
COLOUR_NAMES = (CLEAR_OR_WHITE, GREY_OR_BLACK, "red", "orange", "yellow", "green", "blue", "purple", "pink", "brown")
