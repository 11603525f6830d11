"""The codes of class maps and label images, with their names and colours."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # commands read the names here, and `--help` must not wait for numpy
    from wrackline.arrays import Bools, Codes

NO_PLASTIC = 0
PET, PE, PVC, PP, PS, OTHER_PLASTIC = range(1, 7)
UNUSABLE = 255

# Label images share codes 1-6 with class maps, and add these.
UNLABELLED = 0
WHITE, NON_PLASTIC, BACKGROUND = range(7, 10)

POLYMER_NAMES = {PET: "PET", PE: "PE", PVC: "PVC", PP: "PP", PS: "PS", OTHER_PLASTIC: "other plastic"}
POLYMER_CODES = {name: code for code, name in POLYMER_NAMES.items()}
LABEL_NAMES = POLYMER_NAMES | {WHITE: "white", NON_PLASTIC: "non-plastic", BACKGROUND: "background"}
_LABEL_CODES = {re.sub(r"\W", "", name.lower()): code for code, name in LABEL_NAMES.items()}
_LABEL_CODES |= {"hdpe": PE, "pehd": PE, "ldpe": PE, "peld": PE, "lldpe": PE, "pete": PET, "eps": PS}

# Okabe and Ito's palette, which stays distinct under every common colour blindness.
POLYMER_COLOURS = {
    PET: "#56b4e9",
    PE: "#e69f00",
    PVC: "#cc79a7",
    PP: "#009e73",
    PS: "#f0e442",
    OTHER_PLASTIC: "#d55e00",
}
CLASS_COLOURS = {NO_PLASTIC: "#202020", **POLYMER_COLOURS, UNUSABLE: "#808080"}


def is_plastic(codes: "Codes") -> "Bools":
    """Of a class map or a label image."""
    return (codes >= PET) & (codes <= OTHER_PLASTIC)


def label_code(name: str) -> int | None:
    """The class of this name, whatever its letter case, spaces and hyphens."""
    return _LABEL_CODES.get(re.sub(r"[\W_]", "", name.lower()))


def rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return red, green, blue
