"""Cross-speaker word discrimination of fitted and built-in bases, beside MFCCs on the same words."""

import os
import subprocess
from pathlib import Path

import pandas as pd

from benchmarks.harness import ISOPHONE, REPOSITORY, WORK, run, selected, speakers_of

CORPORA = ["digits", "arabic-words", "natives"]
BUILD = REPOSITORY / "scripts/build-wide-basis"
TELEPHONE = REPOSITORY / "crates/isophone/models/telephone.basis"


def precision(data: Path, corpus: str, features: str, *flags: str | Path) -> "pd.Series[float]":
    """Average precision in per cent, by features and dimensions."""
    output = run("evaluate", data / corpus, "--features", features, *flags, output=WORK / "evaluate")
    table = pd.read_csv(output / "discrimination.csv").query("measure == 'word_average_precision'")
    return 100 * table.set_index(["features", "dimensions"]).value


def built_in_without(data: Path, corpus: str, speakers: list[str]) -> Path:
    """The wide built-in basis, had these speakers not been in its corpora."""
    settings = {"FOLDER": str(WORK), "ISOPHONE": f"{ISOPHONE} -q"}
    left_out = [f"{corpus}/{speaker}" for speaker in speakers]
    subprocess.run([BUILD, data, *left_out], env=os.environ | settings, check=True, stdout=subprocess.DEVNULL)
    return WORK / "wide.basis"


def unseen(data: Path, corpus: str) -> dict[str, float]:
    """No built-in basis has heard the digits. Readers are left out half at a time, to leave some in."""
    speakers = speakers_of(data / corpus)
    scores = []
    for part in [speakers[::2], speakers[1::2]] if corpus == "natives" else [speakers]:
        basis = built_in_without(data, corpus, part) if corpus != "digits" else TELEPHONE
        flags = ("--basis", basis, "--speakers", ",".join(part), "--dimensions", "40")
        scores.append(precision(data, corpus, "intrinsic,mfcc", *flags))
    mean = sum(scores) / len(scores)
    return {"Built-in recipe, unseen speakers": mean["intrinsic", 40], "MFCC 13 on those": mean["mfcc", 13]}


def scores(data: Path, corpus: str) -> dict[str, float]:
    basis = run("fit", data / corpus, output=WORK / f"{corpus}.basis")
    own = precision(data, corpus, "intrinsic,mfcc-vtln,mfcc", "--basis", basis, "--dimensions", "13,26,40")
    others = precision(data, corpus, "built-in,paper,pca,mel", "--basis", basis, "--dimensions", "40")
    halves = precision(data, corpus, "intrinsic,mfcc", "--dimensions", "40")
    return {
        "Mel bands": others["mel"].max(),
        "PCA": others["pca"].max(),
        "The paper's basis": others["paper"].max(),
        "MFCC 13": own["mfcc", 13],
        "Best MFCC variant": own[["mfcc", "mfcc-vtln"]].max(),
        "Fitted, first 13": own["intrinsic", 13],
        "Fitted": own["intrinsic", 40],
        "Built-in, as shipped": others["built-in", 40],
        **unseen(data, corpus),
        "Fitted on the other half": halves["intrinsic", 40],
        "MFCC 13 on that half": halves["mfcc", 13],
    }


if __name__ == "__main__":
    data, corpora = selected(__doc__, CORPORA)
    table = pd.DataFrame({corpus: scores(data, corpus) for corpus in corpora})
    table["mean"] = mean = table.mean(axis=1)
    print(table.round(1).to_string())
    for ours, baseline in [
        ("Fitted", "MFCC 13"),
        ("Fitted", "Best MFCC variant"),
        ("Built-in recipe, unseen speakers", "MFCC 13 on those"),
        ("Fitted on the other half", "MFCC 13 on that half"),
    ]:
        print(f"{ours} / {baseline}: {mean[ours] / mean[baseline]:.2f}")
