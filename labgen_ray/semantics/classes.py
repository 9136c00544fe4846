"""What a segmenter's outputs mean, so that priors are never applied to other classes."""

from dataclasses import dataclass

SYNONYMS = {
    "clothes": "apparel",
    "conveyer belt": "conveyor belt",
    "falls": "waterfall",
    "plane": "airplane",
    "pool": "swimming pool",
    "rail": "railing",
    "street lamp": "streetlight",
    "television receiver": "television",
    "trash can": "ashcan",
    "tub": "bathtub",
    "tv": "television",
    "window": "windowpane",
}
"""Other spellings of ADE20K's labels in published models."""


@dataclass(frozen=True)
class Classes:
    segmenter: str
    model: str
    labels: tuple[str, ...] = ()
    """Empty if the network gives features, and a vocabulary makes the classes."""
    fingerprint: str = ""
    """A digest of the weights, where there are no meaningful labels to match by."""

    @property
    def need_vocabulary(self) -> bool:
        return not self.labels

    def __str__(self) -> str:
        return f"{self.segmenter} ({self.model})"


def canonical_label(label: str) -> str:
    name = label.split(",")[0].strip().lower()
    return SYNONYMS.get(name, name)
