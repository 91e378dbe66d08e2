"""Cross-speaker word discrimination of fitted and built-in bases, beside MFCCs on the same words."""

from pathlib import Path

import pandas as pd

from benchmarks.harness import WORK, run, selected

CORPORA = ["digits", "arabic-words", "natives"]


def precision(data: Path, corpus: str, features: str, *flags: str | Path) -> "pd.Series[float]":
    """Average precision in per cent, by features and dimensions."""
    output = run("evaluate", data / corpus, "--features", features, *flags, output=WORK / "evaluate")
    table = pd.read_csv(output / "discrimination.csv").query("measure == 'word_average_precision'")
    return 100 * table.set_index(["features", "dimensions"]).value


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
        "Built-in": others["built-in", 40],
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
        ("Built-in", "MFCC 13"),
        ("Fitted on the other half", "MFCC 13 on that half"),
    ]:
        print(f"{ours} / {baseline}: {mean[ours] / mean[baseline]:.2f}")
