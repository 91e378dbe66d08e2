"""Our numbers beside other libraries'."""

import kaldi_native_fbank as kaldi
import numpy as np
import pandas as pd
import pytest
import scipy.fft
import soundfile
from statsmodels.multivariate.manova import MANOVA
from statsmodels.stats.multitest import multipletests

from benchmarks import harness, peer_contrasts, peers


def test_mel_bands_and_cepstra_agree_with_kaldi(tmp_path):
    samples = (3000 * np.random.default_rng(0).normal(size=12_345)).astype(np.int16)
    soundfile.write(tmp_path / "noise.wav", samples, 16_000)
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.frame_opts.snip_edges = (
        0,
        "hamming",
        False,
    )
    options.mel_opts.num_bins, options.mel_opts.low_freq, options.mel_opts.high_freq = 40, 60, 7800
    options.use_log_fbank = False
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(16_000, samples.astype(float).tolist())
    bank.input_finished()
    energies = np.array([bank.get_frame(frame) for frame in range(bank.num_frames_ready)])
    # Kaldi's filters peak at one, and ours sum to one.
    mel = np.log1p(energies / kaldi.MelBanks(options.mel_opts, options.frame_opts).get_matrix().sum(axis=1))

    for kind, expected in {"mel": mel, "mfcc": scipy.fft.dct(mel, norm="ortho")[:, :13]}.items():
        output = harness.run("spectrogram", tmp_path / "noise.wav", "--kind", kind, output=tmp_path / kind)
        np.testing.assert_allclose(np.load(output / "noise.npy"), expected, atol=2e-3)


def test_the_fields_measures_agree_with_statsmodels(tmp_path):
    random, columns = np.random.default_rng(1), ["F1", "F2", "F3"]
    clouds = {
        phone: random.normal(size=(count, 3)) @ random.normal(40, 30, size=(3, 3))
        + random.normal(1500, 60, size=3)
        for phone, count in zip("abcd", (7, 12, 30, 55), strict=True)
    }
    rows = pd.concat(
        pd.DataFrame(cloud, columns=columns).assign(speaker="s", phone=phone)
        for phone, cloud in clouds.items()
    )
    rows.to_csv(tmp_path / "rows.csv", index=False)
    output = harness.run(
        "analyze", tmp_path / "rows.csv", "--columns", ",".join(columns), output=tmp_path / "out"
    )
    found = harness.table(output / "contrasts.csv")

    def pillai(pair):
        model = MANOVA.from_formula("F1 + F2 + F3 ~ phone", rows[rows.phone.isin(pair)])
        return model.mv_test().results["phone"]["stat"].loc["Pillai's trace", "Value"]

    means, covariances = (
        [cloud.mean(axis=0) for cloud in clouds.values()],
        [np.cov(cloud.T) for cloud in clouds.values()],
    )
    distances = peers.bhattacharyya(np.array(means), np.array(covariances))
    np.testing.assert_allclose(
        found.pillai, [pillai(pair) for pair in found[["phone_a", "phone_b"]].to_numpy()], atol=1e-7
    )
    np.testing.assert_allclose(found.bhattacharyya, distances, rtol=1e-7)
    np.testing.assert_allclose(found.affinity, np.exp(-distances), rtol=1e-7)
    np.testing.assert_allclose(found.p_adjusted, multipletests(found.p_value, method="fdr_bh")[1], rtol=1e-7)


def test_distances_between_gaussians_of_frames_agree_with_plain_numpy(tmp_path):
    random, columns = np.random.default_rng(2), ["F1", "F2", "F3", "F4"]
    phones, rows = [], []
    for phone, count in zip("abcde", (1, 4, 9, 15, 19), strict=True):
        lengths = random.integers(1, 8, size=count)
        means = random.normal(size=(count, 4)) @ random.normal(size=(4, 4)) + random.normal(0, 2, size=4)
        frames = means.repeat(lengths, axis=0) + random.normal(size=(lengths.sum(), 4))
        tokens = [f"{phone}{token}" for token in np.arange(count).repeat(lengths)]
        phones.append(peers.Phone(frames, lengths))
        rows.append(pd.DataFrame(frames, columns=columns).assign(speaker="s", phone=phone, token=tokens))
    pd.concat(rows).to_csv(tmp_path / "rows.csv", index=False)
    # No phone has the tokens for a second Gaussian.
    flags = "--columns", ",".join(columns), "--token-column", "token", "--mixtures", "2"
    output = harness.run("analyze", tmp_path / "rows.csv", *flags, output=tmp_path / "out")
    expected = peers.gaussian_edges(phones)[0]
    assert (expected > 0).sum() > 5
    np.testing.assert_allclose(harness.table(output / "contrasts.csv").distance, expected, rtol=1e-7)


def test_contrasts_agree_with_plain_numpy(tmp_path):
    random, columns, count = np.random.default_rng(4), ["F1", "F2", "F3"], 500
    sizes = {"category": 9, "previous": 5, "next": 6, "word": 25}
    codes = {name: random.integers(size, size=count) for name, size in sizes.items()}
    codes["next"] = np.where(random.random(count) < 0.6, codes["category"] % 6, codes["next"])
    codes["word"] += 25 * codes["category"]
    centres = sum(random.normal(0, 0.6, size=(250, 3))[code] for code in codes.values())
    frames = centres[:, None] + random.normal(size=(count, 5, 3))
    consonants = np.array(["B", "D", "G", "P", "T", "K"])
    tokens = pd.DataFrame(
        {
            "category": np.array(["AA", "IY", "UW", *consonants])[codes["category"]],
            "previous": consonants[codes["previous"]],
            "next": consonants[codes["next"]],
            "word": [f"w{code}" for code in codes["word"]],
            "consonant": codes["category"] > 2,
        }
    )
    rows = tokens.loc[tokens.index.repeat(5)].reset_index(names="token").assign(speaker="s")
    rows[columns] = frames.reshape(-1, 3)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    flags = "--columns", ",".join(columns), "--token-column", "token", "--phone-column", "category"
    found = harness.table(
        harness.run("analyze", tmp_path / "rows.csv", *flags, output=tmp_path / "out") / "contrasts.csv"
    )
    starts = 5 * np.arange(count)
    expected = peer_contrasts.contrasts(
        tokens, peer_contrasts.paths(frames.reshape(-1, 3), starts, starts + 5)
    )
    both = expected.merge(found, on=["phone_a", "phone_b"])
    assert len(both) == 18 and (both.distance_x > 0).sum() > 10
    np.testing.assert_allclose(both.distance_y, both.distance_x, rtol=1e-6)
    np.testing.assert_allclose(both.p_value_y, both.p_value_x, rtol=1e-5, atol=1e-12)


@pytest.mark.parametrize("subtype", ["PCM_S8", "PCM_16", "PCM_24"])
@pytest.mark.parametrize("channels", [1, 2, 3])
def test_flac_gives_the_samples_that_libflac_does(subtype, channels, tmp_path):
    random, time = np.random.default_rng(3), np.arange(25 * 22_050)[:, None] / 22_050
    samples = 0.6 * np.sin(900 * time) * np.sin(time) + 0.05 * random.normal(size=(len(time), channels))
    # The last channel wakes late, so a mix that depended on how the file is decoded would show.
    samples[: 12 * 22_050, -1] = 0
    for level in (0, 1):
        soundfile.write(tmp_path / f"{level}.flac", samples, 22_050, subtype, compression_level=level)
    soundfile.write(tmp_path / "plain.wav", soundfile.read(tmp_path / "0.flac")[0], 22_050, "FLOAT")
    output = harness.run("spectrogram", tmp_path, "--kind", "mel", output=tmp_path / "out")
    for level in (0, 1):
        np.testing.assert_array_equal(np.load(output / f"{level}.npy"), np.load(output / "plain.npy"))
