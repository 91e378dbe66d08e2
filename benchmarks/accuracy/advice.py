"""Whether advice follows the first language, and how well moved word stress is caught.

No stage of the built-in model met `accents`. The weights of prominence were fitted on `natives`.
Its margin, and the limits for advice, were chosen with these measurements in view.
"""

import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd

from benchmarks import harness
from benchmarks.accuracy.assess import in_braces
from benchmarks.accuracy.folds import relabel

# eSpeak's phonemes for each word: as it should be said, and with the stress on a weak syllable.
STRESSES = {
    "water": ("w'O:t#3", "wO:t'3:"),
    "table": ("t'eIb@L", "teIb'El"),
    "happy": ("h'api", "hap'i:"),
    "village": ("v'IlIdZ", "vIl'IdZ"),
    "morning": ("m'o@nIN", "mo@n'IN"),
    "music": ("mj'u:zIk", "mju:z'Ik"),
    "hotel": ("hoUt'El", "h'oUtEl"),
    "begin": ("bIg'In", "b'IgIn"),
    "machine": ("m@S'i:n", "m'aSi:n"),
    "guitar": ("gIt'A@", "g'ItA@"),
    "banana": ("b@n'an@", "b'an@n@"),
    "computer": ("k@mpj'u:t#3", "k'0mpju:t#3"),
    "important": ("Imp'o@t@nt", "'Impo@t@nt"),
    "develop": ("dIv'El@p", "d'Ev@l@p"),
    "family": ("f'amIli", "fam'Ili"),
    "hospital": ("h'0spIt@L", "h0sp'It@L"),
    "animal": ("'anIm@L", "an'Im@L"),
    "yesterday": ("j'Est3deI", "jEst'3:deI"),
}
FRAMES = ["I said {} to you again.", "The next word is {}."]
VOICES = ["en-us", "en-us+f3", "en-us+m3", "en-gb"]


def by_first_language(speakers: pd.DataFrame) -> None:
    for accent, group in speakers.groupby("accent"):
        lines = group.practise.dropna()
        topics = Counter(re.sub(r" \(.*", "", advice) for line in lines for advice in line.split("; "))
        commonest = ", ".join(f"{topic} {count}" for topic, count in topics.most_common(5))
        print(f"{accent}: {len(lines)} of {len(group)} advised; {commonest}")
    print(speakers.groupby("accent")[["rate", "pitch_range", "pauses", "stress_errors"]].mean().round(2))


def marked(words: pd.DataFrame) -> str:
    judged = words.stress.dropna()
    return f"{(judged == 'wrong').mean():.1%} of {len(judged)} judged words"


def with_stress_moved(phones: pd.DataFrame) -> pd.DataFrame:
    """Exchanges the stress digits of each word's main vowel and its first weak one."""
    phones = phones.copy()
    for _, word in phones.groupby(["file", "word_index"]).phone:
        main, weak = (word.index[word.str.endswith(digit)] for digit in "10")
        if len(main) == 1 and len(weak) > 0:
            for row, digit in [(main[0], "0"), (weak[0], "1")]:
                phones.loc[row, "phone"] = word[row][:-1] + digit
    return phones


def spoken_stress(folder: Path, side: int) -> pd.DataFrame:
    for voice in VOICES:
        (folder / voice).mkdir(parents=True)
        for word, phonemes in STRESSES.items():
            for number, frame in enumerate(FRAMES):
                path = folder / voice / f"{word}{number}.wav"
                said = frame.format(f"[[{phonemes[side]}]]")
                subprocess.run(["espeak-ng", "-v", voice, "-s", "150", "-w", path, said], check=True)
                path.with_suffix(".txt").write_text(frame.format(word))
    words = harness.table(
        harness.run("assess", folder, output=folder.with_suffix(".out")) / "word_scores.csv"
    )
    return words[words.word.isin(STRESSES)]


def main(data: Path, work: Path) -> None:
    output = harness.run("assess", data / "accents", output=work / "accents")
    accents = harness.table(data / "accents/speakers.csv")[["speaker", "accent"]]
    speakers, words, phones = (
        harness.table(output / f"{level}_scores.csv").merge(accents) for level in ("speaker", "word", "phone")
    )
    by_first_language(speakers)
    print("Stress marked in natives:", marked(words[words.accent.str.startswith("english")]))
    print("Stress marked in learners:", marked(words[~words.accent.str.startswith("english")]))
    texts = in_braces(with_stress_moved(phones[phones.accent.str.startswith("english")]))
    files = {name: data / f"accents/{name}.opus" for name in texts}
    moved = relabel(work / "moved", files, texts)
    moved_words = harness.table(harness.run("assess", moved, output=work / "moved.out") / "word_scores.csv")
    print("Stress marked when moved in natives' transcripts:", marked(moved_words))
    for side, name in enumerate(["rightly", "moved"]):
        print(f"Stress marked when eSpeak says it {name}:", marked(spoken_stress(work / name.upper(), side)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(harness.data_folder(__doc__), Path(scratch))
