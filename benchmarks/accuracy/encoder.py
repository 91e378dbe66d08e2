"""Cross-speaker word discrimination and ABX error over Whisper's encoder, beside the encoder alone."""

from pathlib import Path

import pandas as pd

from benchmarks.harness import WORK, run, selected

CORPORA = ["digits", "arabic-words", "natives"]
NAMES = {
    "mfcc": "13 MFCCs",
    "built-in": "Built in",
    "encoder": "Encoder",
    "built-in-encoder": "Built in, over the encoder",
    "intrinsic": "Fitted",
}


def scores(data: Path, corpus: str, encoder: str) -> pd.DataFrame:
    """Per cent, by features and measure. The fitted basis has heard these speakers, but no labels."""
    basis = run("fit", data / corpus, "--encoder", encoder, output=WORK / f"{corpus}-{encoder}.basis")
    flags = ("--basis", basis, "--features", ",".join(NAMES), "--dimensions", "40")
    table = pd.read_csv(
        run("evaluate", data / corpus, *flags, output=WORK / "evaluate") / "discrimination.csv"
    )
    return 100 * table.pivot(index="features", columns="measure", values="value").loc[[*NAMES]].rename(NAMES)


def precisions(data: Path, corpus: str, encoder: str) -> "pd.Series[float]":
    return scores(data, corpus, encoder).word_average_precision


if __name__ == "__main__":
    data, corpora = selected(__doc__, CORPORA)
    table = pd.concat({corpus: scores(data, corpus, "whisper-base") for corpus in corpora}, axis=1)
    for measure in table.columns.unique(1):
        part = table.xs(measure, axis=1, level=1)
        print(measure, part.assign(mean=part.mean(axis=1)).round(1).to_string(), sep="\n", end="\n\n")
