"""How far words move when every line of a transcript has markup, or when it comes in another format."""

import json
import random
import subprocess
from collections.abc import Callable
from difflib import SequenceMatcher
from pathlib import Path

import soundfile

from benchmarks import harness
from benchmarks.accuracy.folds import transcript, write
from benchmarks.harness import Interval

SENTENCES_A_FILE = 4
NEAR_SECONDS = 0.1
# Subtitles and time stamps are this far off, at most.
STAMP_ERROR_SECONDS = 0.5
NOTES = [
    "(pause 0.5)",
    "(.)",
    "(1.2)",
    "(coughs)",
    "[laughter]",
    "((sighs))",
    "{NS}",
    "(looks at the window)",
]
NAMES = ["Ann", "Bo"]

Lines = list[Interval]


def stamp(seconds: float) -> str:
    seconds = max(0, seconds + random.uniform(-STAMP_ERROR_SECONDS, STAMP_ERROR_SECONDS))
    return f"00:{int(seconds // 60):02}:{seconds % 60:06.3f}"


def marked(text: str) -> str:
    """With an overlap, a long vowel, and a note for something that did not happen."""
    words = text.split()
    first, long = random.randrange(len(words)), random.randrange(len(words))
    words[long] = words[long].replace("a", "a:", 1)
    words[first : first + 3] = [f"[{' '.join(words[first : first + 3])}]"]
    words.insert(random.randrange(len(words) + 1), random.choice(NOTES))
    return " ".join(words)


def each_line(line: Callable[[str, float, float, str], str]) -> Callable[[Lines], str]:
    return lambda lines: "\n".join(line(NAMES[index % 2], *found) for index, found in enumerate(lines))


def whisper(lines: Lines) -> str:
    return json.dumps(
        {"segments": [{"start": start, "end": end, "text": text} for start, end, text in lines]}
    )


STYLES: dict[str, tuple[str, Callable[[Lines], str]]] = {
    "clean": ("txt", each_line(lambda name, start, end, text: text)),
    "labels": ("txt", each_line(lambda name, start, end, text: f"{name}: {text}")),
    "stamps": (
        "txt",
        each_line(lambda name, start, end, text: f"{int(start // 60)}:{int(start % 60):02} {text}"),
    ),
    "notes": ("txt", each_line(lambda name, start, end, text: marked(text))),
    "all three": (
        "txt",
        each_line(lambda name, start, end, text: f"[{stamp(start)}] {name}: {marked(text)}"),
    ),
    "subtitles": (
        "srt",
        each_line(lambda name, start, end, text: f"{stamp(start)} --> {stamp(end)}\n{text}\n"),
    ),
    "whisper": ("json", whisper),
    "table": ("txt", each_line(lambda name, start, end, text: f"{name[0]}\t{name}\t{start}\t{end}\t{text}")),
}


def join(corpus: Path, folder: Path) -> dict[str, Lines]:
    """Each speaker's first sentences as one recording in `folder`, and the times of those sentences."""
    folder.mkdir(parents=True, exist_ok=True)
    files, joined = harness.recordings(corpus), {}
    for speaker in harness.speakers_of(corpus):
        own = [audio for name, audio in files.items() if name.startswith(f"{speaker}/")][:SENTENCES_A_FILE]
        subprocess.run(["sox", *own, folder / f"{speaker}.wav"], check=True)
        lines, start = [], 0.0
        for audio in own:
            end = round(start + soundfile.info(audio).duration, 3)
            lines.append((start, end, transcript(audio).lower()))
            start = end
        joined[speaker] = lines
    return joined


def aligned_words(audio: Path, joined: dict[str, Lines], style: str) -> dict[str, Lines]:
    labels, (extension, text_of) = audio.with_name(style), STYLES[style]
    for name, lines in joined.items():
        write(labels / f"{name}.{extension}", text_of(lines))
    output = harness.run("align", audio, "--labels", labels, output=audio.with_name(f"{style} aligned"))

    def words(path: Path) -> Lines:
        tiers = harness.read_tiers(path) if path.exists() else {}
        return sorted(word for name, tier in tiers.items() if name.endswith("words") for word in tier)

    return {name: words(output / f"{name}.TextGrid") for name in joined}


def count_near(clean: dict[str, Lines], marked: dict[str, Lines]) -> tuple[int, int]:
    """The words that start where they did, and the words that were added. A label of a noise is not a word."""
    near = added = 0
    for name, words in clean.items():
        found = [word for word in marked[name] if word[2][0] not in "([{"]
        matcher = SequenceMatcher(None, [word[2] for word in words], [word[2] for word in found], False)
        pairs = [(a + i, b + i) for a, b, size in matcher.get_matching_blocks() for i in range(size)]
        near += sum(abs(words[a][0] - found[b][0]) <= NEAR_SECONDS + 1e-9 for a, b in pairs)
        added += len(found) - len(pairs)
    return near, added


if __name__ == "__main__":
    random.seed(0)
    audio = harness.WORK / "transcripts" / "audio"
    joined = join(harness.data_folder(__doc__) / "natives", audio)
    clean = aligned_words(audio, joined, "clean")
    total = sum(map(len, clean.values()))
    print(f"| Transcript | Of {total} words, within {NEAR_SECONDS} s | Words added |")
    for style in list(STYLES)[1:]:
        near, added = count_near(clean, aligned_words(audio, joined, style))
        print(f"| {style} | {near / total:.1%} | {added} |")
