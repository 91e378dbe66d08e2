"""What the benchmarks of `align` and `assess` share: English models that never met a third of the speakers."""

import argparse
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from benchmarks import harness

FOLDS = 3
CORPORA = {"natives": "natives", "natives-unaligned": "natives", "learners": "learners"}


@dataclass
class Bench:
    data: Path
    folds: list[int]
    work: Path = harness.WORK / "folds"

    @classmethod
    def from_arguments(cls, description: str | None) -> "Bench":
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("data", type=Path, help="the folder of corpora")
        parser.add_argument("--folds", type=int, nargs="+", default=[0])
        arguments = parser.parse_args()
        return cls(arguments.data.resolve(), arguments.folds)

    def run(self, command: str, name: str, *arguments: str | Path) -> Path:
        return harness.run(command, *arguments, output=self.work / name)

    def speakers(self, corpus: str, fold: int, *, seen: bool) -> Path:
        """A folder of links to the speakers that a fold's model was, or was not, trained on."""
        folder = self.work / f"{'seen' if seen else 'unseen'}{fold}" / corpus
        folder.mkdir(parents=True, exist_ok=True)
        names = sorted(path.name for path in (self.data / CORPORA[corpus]).iterdir() if path.is_dir())
        for index, name in enumerate(names):
            source, link = self.data / corpus / name, folder / name
            if (index % FOLDS != fold) == seen and source.exists() and not link.exists():
                link.symlink_to(source)
        return folder

    def model(self, fold: int) -> Path:
        """Fold 0's is the built-in model. The others take some minutes to train the first time."""
        if fold == 0:
            return Path(os.environ.get("MODEL", harness.REPOSITORY / "crates/isophone/models/english.model"))
        path = self.work / f"fold{fold}.model"
        if not path.exists():
            script = harness.REPOSITORY / "scripts/build-english-model"
            subprocess.run(
                [script, self.data], env=os.environ | {"FOLD": str(fold), "MODEL": str(path)}, check=True
            )
        return path


def transcript(audio: Path) -> str:
    return audio.with_suffix(".lab").read_text().strip()


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def relabel(folder: Path, files: dict[str, Path], texts: dict[str, str]) -> Path:
    """A corpus of those recordings that have a text, and no other labels."""
    shutil.rmtree(folder, ignore_errors=True)
    for name in files.keys() & texts.keys():
        write(folder / f"{name}.lab", texts[name])
        (folder / f"{name}{files[name].suffix}").symlink_to(files[name])
    return folder
