"""How often `recognize` names a known word rightly, and gives no label to a word that has no example."""

import shutil
from pathlib import Path

import pandas as pd

from benchmarks.harness import WORK, run, selected, speakers_of, table

CORPORA = ["digits", "arabic-words"]


def shares(data: Path, corpus: str, *flags: str) -> dict[str, float]:
    """Per cent. Half of the words have examples, by the other speakers, and then the other half."""
    labels = sorted((data / corpus).glob("*/*.lab"))
    said = {f"{path.parent.name}/{path.stem}": path.read_text().strip() for path in labels}
    words, halves = sorted(set(said.values())), []
    for known in (words[::2], words[1::2]):
        examples = WORK / "known-words"
        shutil.rmtree(examples, ignore_errors=True)
        for speaker in speakers_of(data / corpus):
            (examples / speaker).mkdir(parents=True)
            for path in (data / corpus / speaker).iterdir():
                if said[f"{speaker}/{path.stem}"] in known:
                    shutil.copyfile(path, examples / speaker / path.name)
        output = run(
            "recognize", data / corpus, "--examples", examples, *flags, output=WORK / "unknown-words"
        )
        matches = table(output / "matches.csv")
        halves.append(
            matches.assign(said=matches.file.map(said), is_known=matches.file.map(said).isin(known))
        )
    both = pd.concat(halves)
    return {
        "Known words named rightly": 100 * (both.label == both.said)[both.is_known].mean(),
        "Unknown words given no label": 100 * (both.status == "no_match")[~both.is_known].mean(),
    }


if __name__ == "__main__":
    data, corpora = selected(__doc__, CORPORA)
    print(pd.DataFrame({corpus: shares(data, corpus) for corpus in corpora}).round(1).to_string())
