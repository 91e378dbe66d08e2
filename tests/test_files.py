"""Tables, TextGrids and output folders, as other programs and impatient users leave them."""

import subprocess
import time

import numpy as np
import openpyxl
import pandas as pd
import parselmouth
import pytest
import scipy.signal
import soundfile
from parselmouth.praat import call

RATE = 16_000
VOWELS = {"iy": (300, 2300), "ae": (750, 1700), "uw": (330, 900)}


@pytest.fixture
def run(isophone, tmp_path):
    def run(arguments, status=0):
        command = [isophone, *arguments.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stderr

    return run


def noise(path, seed=0, seconds=2, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.random.default_rng(seed).uniform(-0.3, 0.3, seconds * rate), rate)


def formants(speaker):
    random = np.random.default_rng(len(speaker))
    rows = [
        (speaker, vowel, *(random.normal(centre, 40).round(3))) for vowel, centre in 6 * [*VOWELS.items()]
    ]
    return pd.DataFrame(rows, columns=["speaker", "phone", "F1", "F2"])


def new_fave(folder, recording, group, age):
    """One speaker's files, as `--separate` writes them."""
    points = formants(recording + group).drop(columns="speaker").rename(columns={"phone": "label"})
    points = points.assign(file_name=recording, group=group, id=group + points.index.astype(str), age=age)
    points = points.assign(time=points.index + 0.05, rel_time=0.05, dur=0.1, max_formant=5000)
    tracks = pd.concat(
        points.assign(time=points.time + step, rel_time=0.05 + step) for step in [0.02, 0, -0.02]
    )
    coefficients = pd.concat(points.assign(param=n, F1=points.F1 / (1 + 9 * n)) for n in range(3))
    folder.mkdir(exist_ok=True)
    for kind, table in {
        "points": points,
        "tracks": tracks,
        "param": coefficients,
        "logparam": coefficients,
    }.items():
        table.to_csv(folder / f"{recording}_{group}_{kind}.csv", index=False)
    (folder / f"{recording}_recoded.TextGrid").touch()


@pytest.mark.parametrize("given", ["fave", "fave/*", "fave/*_points.csv", "fave fave/*_points.csv"])
def test_new_faves_folder_gives_each_token_once_with_its_demographics(run, tmp_path, given):
    for recording, group, age in [("talk", "Ann", 30), ("talk", "Bo", 60), ("list", "Ann", 45)]:
        new_fave(tmp_path / "fave", recording, group, age)
    run(f"analyze {given} -o out")
    speakers, tokens = (pd.read_csv(tmp_path / f"out/{name}.csv") for name in ["speaker_summary", "tokens"])
    assert dict(zip(speakers.speaker, speakers.age, strict=True)) == {
        "list": 45,
        "talk/Ann": 30,
        "talk/Bo": 60,
    }
    assert "max_formant" not in speakers
    np.testing.assert_allclose(tokens.start, 3 * [*range(18)], atol=1e-6)
    np.testing.assert_allclose(tokens.F1[:18], formants("listAnn").F1)


def test_new_faves_coefficients_are_refused_by_name(run, tmp_path):
    new_fave(tmp_path / "fave", "talk", "Ann", 30)
    assert "DCT coefficients" in run("analyze fave/talk_Ann_logparam.csv -o out", status=2)


def test_a_workbook_reads_as_its_csv_does(run, tmp_path):
    table = pd.concat([formants("007"), formants("bo")])
    table.to_csv(tmp_path / "plain.csv", index=False)
    book = openpyxl.Workbook()
    book.active.append(["Read me", "first"])
    sheet = book.create_sheet("Data")
    for row in [["Vowels, week 3"], [], [*table], *table.to_numpy().tolist()]:
        sheet.append([None, *row])
    sheet.merge_cells("B4:B21")
    book.save(tmp_path / "book.xlsx")
    pd.DataFrame({"Speaker": [7, "Bo"], "age": [20.5, 31]}).to_excel(tmp_path / "speakers.xlsx", index=False)
    run("analyze plain.csv -o plain")
    run("analyze book.xlsx -o book")
    assert (tmp_path / "book/tokens.csv").read_text() == (tmp_path / "plain/tokens.csv").read_text()
    assert pd.read_csv(tmp_path / "book/speaker_summary.csv").age.tolist() == [20.5, 31]

    book.copy_worksheet(sheet)["D5"] = 1
    book.save(tmp_path / "book.xlsx")
    assert '"Data", "Data Copy"' in run("analyze book.xlsx -o book", status=2)


def test_a_stray_spelling_of_a_speaker_is_that_speaker(run, tmp_path):
    table = pd.concat([formants("ann"), formants("B"), formants("b")], ignore_index=True)
    table.loc[:2, "speaker"] = ["ANN", "ann.", "\uff41nn"]
    table.to_csv(tmp_path / "typed.csv", index=False)
    assert "two people" in run("analyze typed.csv -o out")
    assert pd.read_csv(tmp_path / "out/tokens.csv").speaker.value_counts().tolist() == [18, 18, 18]


def test_too_many_pairs_are_refused_before_the_work(run, tmp_path):
    rows = "".join(
        f"s{speaker},p{phone},{phone},{speaker}\n" for speaker in range(9) for phone in range(1000)
    )
    (tmp_path / "many.csv").write_text("speaker,phone,F1,F2\n" + rows)
    assert "speakers × pairs" in run("analyze many.csv -o out", status=2)
    run("analyze many.csv --phones p1,p2,p3 -o out")


@pytest.mark.parametrize("form", ["text", "short text", "binary", "chronological text"])
def test_a_part_that_praat_extracted_keeps_its_times_and_symbols(run, tmp_path, form):
    noise(tmp_path / "s/a.wav")
    grid = call("Create TextGrid", 5, 7, "phones", "")
    labels = ["ɪ", "ɔ̃ː", "ʃ", "é"]
    for index, label in enumerate(labels):
        if index > 0:
            call(grid, "Insert boundary", 1, 5 + index / 2)
        call(grid, "Set interval text", 1, index + 1, label)
    call(grid, "Convert to backslash trigraphs")
    call(grid, f"Save as {form} file", str(tmp_path / "s/a.TextGrid"))
    run("analyze s -o out")
    tokens = pd.read_csv(tmp_path / "out/tokens.csv")
    assert (tokens.phone.tolist(), tokens.start.tolist()) == (labels, [0, 0.5, 1, 1.5])


def test_praat_reads_what_align_writes(examples, run, tmp_path):
    run(f"align {next(path for path in examples.rglob('*.wav') if path.with_suffix('.lab').exists())} -o out")
    grid = parselmouth.read(str(next((tmp_path / "out").glob("*.TextGrid"))))
    assert [call(grid, "Get tier name", tier) for tier in (1, 2)] == ["words", "phones"]
    assert call(grid, "Get number of intervals", 2) > call(grid, "Get number of intervals", 1)


def test_a_run_has_one_basis(run, tmp_path):
    noise(tmp_path / "c/a/wide.wav")
    assert "wide basis" in run("spectrogram c -o out")
    samples = scipy.signal.resample_poly(soundfile.read(tmp_path / "c/a/wide.wav")[0], 1, 2)
    (tmp_path / "c/z").mkdir()
    soundfile.write(tmp_path / "c/z/narrow.wav", samples, RATE // 2)
    assert "telephone basis" in run("spectrogram c -o out --threads 1")
    run("spectrogram c --band telephone -o narrow")
    for name in ["a/wide.npy", "z/narrow.npy"]:
        np.testing.assert_array_equal(np.load(tmp_path / "out" / name), np.load(tmp_path / "narrow" / name))
    assert not (tmp_path / "out/earlier-runs").exists()


def test_runs_that_race_or_are_killed_lose_nothing(isophone, run, tmp_path):
    names = [f"{speaker}/{take}" for speaker in "abcd" for take in range(20)]
    for seed, name in enumerate(names):
        noise(tmp_path / f"c/{name}.wav", seed, seconds=1)
    command = "spectrogram c --kind mfcc --format csv --threads 1 -o out --speakers "
    for delay in [0.005, 0.01, 0.02, 0.04]:
        *others, doomed = [
            subprocess.Popen([isophone, *(command + who).split()], cwd=tmp_path) for who in "abcd"
        ]
        time.sleep(delay)
        doomed.kill()
        doomed.wait()
        assert [process.wait() for process in others] == [0, 0, 0]
        (tmp_path / "out/a/0.csv").write_text(f"edit {delay}")
    assert "0.edited-4.csv" in run(command + "a,d")
    assert all((tmp_path / f"out/{name}.csv").exists() for name in names)
    assert len({path.read_text() for path in (tmp_path / "out/a").glob("0.edited*")}) == 4
