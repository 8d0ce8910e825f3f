"""Each study's own copy of its files, in the folder `studies`, where no other study replaces it."""

import hashlib
import json
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from imcbench.errors import InputError
from imcbench.files import write_atomically
from imcbench.text import slug

FOLDER = "studies"


@dataclass(frozen=True, kw_only=True)
class KeptStudy:
    """What a paper needs to show a study. `inches` is the height of its figure."""

    folder: Path
    name: str
    methods: list[str]
    command: str
    caption: str
    inches: float

    @property
    def stem(self) -> str:
        """The same for a repeated command, and for no other."""
        words = slug("-".join([self.name, *self.methods[:1]]))
        return f"{words}-{hashlib.sha256(self.command.encode()).hexdigest()[:6]}"

    def path(self, suffix: str) -> Path:
        return self.folder / FOLDER / f"{self.stem}.{suffix}"

    def save(self) -> None:
        fields = {name: value for name, value in asdict(self).items() if name != "folder"}
        write_atomically(self.path("json"), json.dumps(fields, indent=2).encode())


def kept_studies(folder: Path, methods: Collection[str]) -> Iterator[KeptStudy]:
    """Those that are about one of these methods, and still have their figure."""
    for path in sorted((folder / FOLDER).glob("*.json")):
        try:
            study = KeptStudy(folder=folder, **json.loads(path.read_bytes()))
        except (TypeError, ValueError) as error:
            raise InputError(f"{path} is not a study's: {error}. Move it away.") from error
        if study.path("pdf").is_file() and any(method in methods for method in study.methods):
            yield study
