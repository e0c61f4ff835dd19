"""What the pages' Python takes for granted."""

import sys
import zlib
from collections.abc import Iterable
from types import ModuleType

import numpy
import pandas
from numpy.typing import NDArray

frame = pandas.read_csv("log.csv", nrows=500)


class SentenceTransformer:
    """Stands in for a text encoder, by counting hashed words."""

    def __init__(self, name: str) -> None:
        self.name = name

    def encode(self, texts: Iterable[str]) -> NDArray[numpy.float32]:
        places = [[zlib.crc32(word.encode()) % 384 for word in text.split()] for text in texts]
        return numpy.array([numpy.bincount(own, minlength=384) for own in places], numpy.float32)


sys.modules["sentence_transformers"] = ModuleType("sentence_transformers")
vars(sys.modules["sentence_transformers"])["SentenceTransformer"] = SentenceTransformer
