"""Whether `assess` names the errors that were made, and leaves natives alone, for speakers that it never met."""

import random
import shutil
import subprocess
from pathlib import Path

import pandas as pd

from benchmarks.accuracy.assess import in_braces
from benchmarks.accuracy.folds import Bench, relabel, write
from benchmarks.harness import recordings, table

# The text is given the first of a pair where the reader said the second.
TYPICAL = "TH-S TH-T TH-F DH-D DH-Z V-W V-B W-V L-R R-L L-N IH-IY IY-IH AE-EH EH-AE UH-UW SH-S Z-S CH-SH P-B F-P JH-Y"
# The diagnosis is not told that learners make these.
OTHERS = "K-T T-K M-B F-S S-F G-D CH-S OW-AH UW-IY AY-IY EY-AE N-D P-T HH-SH"
# What eSpeak is given, what it should have said, and the errors that this makes.
SPOKEN = [
    ("I sink zeese sree sings", "I think these three things", "TH-S DH-Z"),
    ("We wisited a wery old willage", "We visited a very old village", "V-W"),
    ("The led loom is on the light", "The red room is on the right", "R-L"),
    ("Please seat on the beeg sheep", "Please sit on the big ship", "IH-IY"),
    ("The bed men had a bleck het", "The bad man had a black hat", "AE-EH"),
    ("Tank you for tinking of my mout", "Thank you for thinking of my mouth", "TH-T"),
    ("The sheep shair is in the kishen", "The cheap chair is in the kitchen", "CH-SH"),
    ("My dock has a bick ret back", "My dog has a big red bag", "G-K D-T"),
]


def phones_of(bench: Bench, corpus: Path) -> pd.DataFrame:
    output = bench.run("assess", "diagnosed", corpus, "--model", bench.model(bench.folds[0]))
    phones = table(output / "phone_scores.csv")
    plain = {column: phones[column].str.replace(r"\d", "", regex=True) for column in ("phone", "heard")}
    return phones.assign(said=plain["phone"], named=plain["heard"], marked=phones.mark != "good")


def with_changes(phones: pd.DataFrame, pairs: str) -> pd.DataFrame:
    """One phone of every fifth word is changed in the text. Vowels are changed only where they are stressed."""
    generator, written = random.Random(0), {}
    for pair in pairs.split():
        written.setdefault(pair.split("-")[1], []).append(pair.split("-")[0])
    is_open = phones.said.isin(written) & ~phones.phone.str.endswith("0") & (phones.word_index % 5 == 2)
    chosen = phones[is_open].groupby(["file", "word_index"]).sample(1, random_state=0).index
    changed = phones.assign(changed=phones.index.isin(chosen))
    for row in chosen:
        said = phones.said[row]
        changed.loc[row, "phone"] = phones.phone[row].replace(said, generator.choice(written[said]))
    return changed


def changed_texts(bench: Bench, corpus: Path, phones: pd.DataFrame, pairs: str) -> pd.DataFrame:
    """The changed phones, and what was made of each."""
    changed = with_changes(phones, pairs)
    found = phones_of(bench, relabel(bench.work / "changed", recordings(corpus), in_braces(changed)))
    changed, found = (rows.assign(place=rows.groupby("file").cumcount()) for rows in (changed, found))
    both = changed[changed.changed].merge(found, "left", on=["file", "place"], suffixes=("", "_found"))
    return both.assign(right=both.named_found == both.said)


def spoken_errors(bench: Bench) -> None:
    folder, expected = bench.work / "spoken", {}
    shutil.rmtree(folder, ignore_errors=True)
    for voice in ("en-us", "en-us+f3"):
        for number, (said, text, errors) in enumerate(SPOKEN):
            for kind, speech in (("wrong", said), ("right", text)):
                name = f"{kind}/{voice}-{number}"
                write(folder / f"{name}.txt", text)
                subprocess.run(
                    ["espeak-ng", "-v", voice, "-s", "150", "-w", folder / f"{name}.wav", speech], check=True
                )
            pairs = dict(error.split("-") for error in errors.split())
            for index, (one, other) in enumerate(zip(said.split(), text.split(), strict=True)):
                if one != other:
                    expected[f"wrong/{voice}-{number}", index] = pairs
    phones = phones_of(bench, folder)
    due = [expected.get((row.file, row.word_index), {}).get(row.said) for row in phones.itertuples()]
    errors = phones.assign(due=due).dropna(subset="due").query("not phone.str.endswith('0')")
    print(
        f"eSpeak: of {len(errors)} errors, {errors.marked.mean():.0%} are marked and"
        f" {(errors.named == errors.due).mean():.0%} named;"
        f" {phones[phones.speaker == 'right'].marked.mean():.1%} of its right readings' phones are marked"
    )


if __name__ == "__main__":
    bench = Bench.from_arguments(__doc__)
    corpus = bench.speakers("natives", bench.folds[0], seen=False)
    natives = phones_of(bench, corpus)
    print(f"natives: {natives.marked.mean():.1%} of phones are marked")
    for name, pairs in (("typical", TYPICAL), ("other", OTHERS)):
        changed = changed_texts(bench, corpus, natives, pairs)
        print(
            f"{name} confusions: {changed.right.mean():.1%} of {len(changed)} are marked with the right sound"
        )
    spoken_errors(bench)
    accents = phones_of(bench, bench.data / "accents")
    groups = accents.speaker.map(table(bench.data / "accents/speakers.csv").set_index("speaker").accent)
    print(f"phones marked, %:\n{(100 * accents.marked.groupby(groups).mean()).round(1).to_string()}")
