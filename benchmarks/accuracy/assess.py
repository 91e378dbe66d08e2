"""How well `assess` agrees with experts, on speakers that no stage of its model met."""

import random
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from sklearn.metrics import roc_auc_score

from benchmarks.accuracy.folds import Bench, relabel, transcript, write
from benchmarks.harness import recordings
from benchmarks.harness import table as read

EFFECTS = {
    "unchanged": [],
    "telephone band": ["sinc", "300-3400", "rate", "8000"],
    "noise at 20 dB": [],
    "tract 15% shorter": ["pitch", "281"],
    "tract 15% longer": ["pitch", "-242"],
    "20% slower": ["tempo", "-s", "0.8"],
}


def assess(
    bench: Bench, name: str, corpus: Callable[[int], Path], texts: dict[str, str]
) -> dict[str, pd.DataFrame]:
    """Each fold's tables, joined. `texts` replace the transcripts, and choose the files, if there are any."""
    outputs = []
    for fold in bench.folds:
        folder = (
            relabel(bench.work / "relabelled", recordings(corpus(fold)), texts) if texts else corpus(fold)
        )
        outputs.append(bench.run("assess", f"{name}{fold}", folder, "--model", bench.model(fold)))
    levels = ("phone", "word", "utterance", "speaker")
    return {
        level: pd.concat([read(output / f"{level}_scores.csv") for output in outputs]) for level in levels
    }


def in_braces(phones: pd.DataFrame) -> dict[str, str]:
    words = phones.groupby(["file", "word_index", "word"]).phone.agg(" ".join).reset_index()
    return dict((words.word + "{" + words.phone + "}").groupby(words.file).agg(" ".join))


def with_experts(ours: pd.DataFrame, experts: pd.DataFrame) -> pd.DataFrame:
    numbered = [table.assign(place=table.groupby("file").cumcount()) for table in (ours, experts)]
    return numbered[0].merge(
        numbered[1][["file", "place", "score"]], on=["file", "place"], suffixes=("", "_experts")
    )


def agreement(bench: Bench, tables: dict[str, pd.DataFrame], phones: pd.DataFrame) -> None:
    ratings = read(bench.data / "learner-scores/utterances.csv")
    sentences = (
        tables["utterance"].merge(ratings, on="file", suffixes=("", "_experts")).dropna(subset="total")
    )
    spans = tables["phone"].groupby("file")
    sentences["rate"] = sentences.file.map(spans.size() / (spans.end.max() - spans.start.min()))
    raters = read(bench.data / "learner-scores/by-rater.csv")
    listed = raters.groupby("file").word_total.agg(
        lambda rows: list(np.array([str(row).split(",") for row in rows], float).mean(0))
    )
    words = with_experts(tables["word"], listed.explode().astype(float).rename("score").reset_index())
    groups = read(bench.data / "learners/speakers.csv").set_index("speaker").group
    structures = tables["speaker"].set_index("speaker").structure_score
    rows = {}
    for name, members in [("all", groups.index), *groups.groupby(groups).groups.items()]:
        phone, word, sentence = (table[table.speaker.isin(members)] for table in (phones, words, sentences))
        means = sentence.groupby("speaker")[["total", "total_experts", "rate"]].mean()
        within = sentence[means.columns] - means.loc[sentence.speaker].to_numpy()
        aspects = ("accuracy", "fluency", "prosodic", "total")
        rows[f"{name} ({len(means)})"] = {
            "phone": phone.score.corr(phone.score_experts),
            "word": word.score.corr(word.score_experts),
            **{
                f"sentence {aspect}": sentence[aspect].corr(sentence[f"{aspect}_experts"])
                for aspect in aspects
            },
            "total within a speaker": within.total.corr(within.total_experts),
            "speaker total": means.total.corr(means.total_experts),
            "speaker structure_score": structures.corr(means.total_experts),
            "sentence total, by speaking rate alone": sentence.rate.corr(sentence.total_experts),
            "speaker total, by speaking rate alone": means.rate.corr(means.total_experts),
        }
    print(pd.DataFrame(rows).round(3))
    flagged, wrong = phones.mark != "good", phones.score_experts < 1.5
    print(
        f"marks: {wrong[flagged].mean():.0%} are rated below 1.5, and they find {flagged[wrong].mean():.0%} of those"
    )


def degrade(audio: Path, target: Path, condition: str) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    write(target.with_suffix(".lab"), transcript(audio))
    if condition.startswith("noise"):
        samples, rate = soundfile.read(audio)
        noise = np.random.default_rng(0).normal(0, samples.std() / 10, len(samples))
        soundfile.write(target, samples + noise, rate, subtype="FLOAT")
    else:
        subprocess.run(["sox", "-R", "-V1", audio, "-b", "16", target, *EFFECTS[condition]], check=True)


def robustness(bench: Bench) -> None:
    """Every fifth sentence under each condition."""
    rows = {}
    for index, condition in enumerate(EFFECTS):
        for fold in bench.folds:
            for file, audio in list(recordings(bench.speakers("learners", fold, seen=False)).items())[::5]:
                degrade(audio, bench.work / f"degraded{index}-{fold}" / f"{file}.wav", condition)
        tables = assess(
            bench, "degraded-scores", lambda fold, index=index: bench.work / f"degraded{index}-{fold}", {}
        )
        rows[condition] = tables["utterance"].set_index("file")[["total", "accuracy"]]
    for condition, scores in list(rows.items())[1:]:
        change = (scores - rows["unchanged"]).mean()
        unscored = scores.total.isna().mean()
        print(
            f"{condition}: total {change.total:+.2f}, accuracy {change.accuracy:+.2f}, {unscored:.1%} unscored"
        )


def main(bench: Bench) -> None:
    def learners(fold: int) -> Path:
        return bench.speakers("learners", fold, seen=False)

    generator = random.Random(0)
    experts = read(bench.data / "learner-scores/phones.csv")
    ratings = read(bench.data / "learner-scores/utterances.csv").set_index("file")
    # Phones can be set against the experts' only when the transcript names the phones that they expected.
    phones = with_experts(assess(bench, "canonical", learners, in_braces(experts))["phone"], experts)
    tables = assess(bench, "plain", learners, {})
    agreement(bench, tables, phones)

    natives = assess(bench, "natives", lambda fold: bench.speakers("natives", fold, seen=False), {})
    print(
        f"natives: mean total {natives['utterance'].total.mean():.2f}, lowest speaker {natives['speaker'].total.min():.2f}"
    )

    swapped = experts[experts.file.map(ratings.total) >= 8].assign(changed=False)
    chosen = swapped.groupby("file").sample(1, random_state=0).index
    inventory = sorted(set(experts.phone.str.rstrip("012")))
    for row in chosen:
        swapped.loc[row, "phone"] = generator.choice(
            [p for p in inventory if p != swapped.phone[row].rstrip("012")]
        )
    swapped.loc[chosen, "changed"] = True
    found = with_experts(
        assess(bench, "swapped", learners, in_braces(swapped))["phone"], swapped.assign(score=swapped.changed)
    )
    print(
        f"one phone swapped in a well-read sentence: AUC {roc_auc_score(found.score_experts, -found.score):.3f}"
    )
    robustness(bench)


if __name__ == "__main__":
    main(Bench.from_arguments(__doc__))
