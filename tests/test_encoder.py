"""The encoder: its states against a plain oracle and the reference, its download, and the jobs over it."""

import contextlib
import http.server
import json
import os
import subprocess
import threading

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save_file
from scipy.special import erf, softmax

import isophone as package
from benchmarks.accuracy import encoder as accuracy
from benchmarks.accuracy import search, unknown_words

WIDTH, HIDDEN, HEADS, LAYERS = 48, 80, 2, 3
CONFIG = {
    "num_mel_bins": 80,
    "d_model": WIDTH,
    "encoder_attention_heads": HEADS,
    "encoder_ffn_dim": HIDDEN,
    "encoder_layers": LAYERS,
    "max_source_positions": 1500,
}
TIMES = np.arange(16000) / 16000
SWEEP = 0.3 * np.sin(2 * np.pi * (200 * TIMES + 1500 * TIMES**2))
SWEEP += 0.2 * np.sin(2 * np.pi * 440 * TIMES) * (TIMES > 0.5)
# Every 128th value from the eighth, in frames 0, 24 and 49 of whisper-tiny's four layers, by transformers 5.17.
REFERENCE = [
    [0.422, 1.088, 0.686, 0.483, 0.72, 0.558, -0.958, 0.053, 1.131, 0.774, 0.039, -0.006],
    [0.22, 0.407, 0.369, 0.575, 0.466, 0.16, -0.043, -0.089, 0.026, 1.456, -0.353, -0.288],
    [0.504, 0.421, 0.29, 1.332, 0.337, 0.078, 0.64, -0.076, 0.012, -0.86, 0.412, -1.347],
]
downloads = pytest.mark.skipif(
    not os.environ.get("ISOPHONE_TEST_DOWNLOAD"), reason="downloads weights; set ISOPHONE_TEST_DOWNLOAD=1"
)


def random_model(folder, seed=0):
    """A small Whisper in half precision. Returns its weights."""
    random = np.random.default_rng(seed)
    shapes = {"conv1": (WIDTH, 80, 3), "conv2": (WIDTH, WIDTH, 3), "layer_norm": (WIDTH,)}
    for layer in range(LAYERS):
        parts = {f"self_attn.{part}_proj": (WIDTH, WIDTH) for part in ["q", "k", "v", "out"]}
        parts |= {"fc1": (HIDDEN, WIDTH), "fc2": (WIDTH, HIDDEN)}
        parts |= dict.fromkeys(["self_attn_layer_norm", "final_layer_norm"], (WIDTH,))
        shapes |= {f"layers.{layer}.{part}": shape for part, shape in parts.items()}
    weights = {"embed_positions.weight": random.normal(0, 0.01, (1500, WIDTH))}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = random.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        weights[f"{name}.bias"] = random.normal(0, 0.1, shape[0]) * ("k_proj" not in name)
    weights = {name: values.astype(np.float16) for name, values in weights.items()}
    folder.mkdir()
    save_file(
        {f"model.encoder.{name}": values for name, values in weights.items()}, folder / "model.safetensors"
    )
    (folder / "config.json").write_text(json.dumps(CONFIG))
    return {name: values.astype(float) for name, values in weights.items()}


def plain_mel(samples):
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, 200, "reflect"), 400)[::160][:-1]
    power = abs(np.fft.rfft(frames * np.hanning(401)[:-1])) ** 2
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), 82)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    triangles = np.lib.stride_tricks.sliding_window_view(edges, 3)
    filters = [np.interp(np.arange(201) * 40, three, [0, 2 / np.ptp(three), 0]) for three in triangles]
    decades = np.log10(np.maximum(power @ np.transpose(filters), 1e-10))
    return np.maximum(decades, decades.max() - 8) / 4 + 1


def plain_states(weights, samples):
    def gelu(x):
        return x * (1 + erf(x / np.sqrt(2))) / 2

    def convolve(name, x):
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(1, 1), (0, 0)]), 3, axis=0)
        return gelu(np.einsum("tik,oik->to", windows, weights[f"{name}.weight"]) + weights[f"{name}.bias"])

    def linear(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    x = convolve("conv2", convolve("conv1", plain_mel(samples)))[::2]
    x, states = x + weights["embed_positions.weight"][: len(x)], []
    for name in (f"layers.{layer}" for layer in range(LAYERS)):
        normal = norm(f"{name}.self_attn_layer_norm", x)
        q, k, v = (np.split(linear(f"{name}.self_attn.{part}_proj", normal), HEADS, 1) for part in "qkv")
        heads = [softmax(q[at] @ k[at].T / np.sqrt(WIDTH / HEADS), axis=1) @ v[at] for at in range(HEADS)]
        x = x + linear(f"{name}.self_attn.out_proj", np.hstack(heads))
        x = x + linear(f"{name}.fc2", gelu(linear(f"{name}.fc1", norm(f"{name}.final_layer_norm", x))))
        states.append(x)
    return np.hstack([*states[:-1], norm("layer_norm", x)])


@pytest.mark.parametrize("length", [320, 7777, 40_000])
def test_states_equal_the_plain_transformer(tmp_path, length):
    weights, samples = random_model(tmp_path / "model"), np.resize(SWEEP, length)
    found = package.hidden_states(samples, tmp_path / "model", [1, 2, 3])
    np.testing.assert_allclose(found, plain_states(weights, samples), atol=5e-3)
    np.testing.assert_array_equal(package.hidden_states(samples, tmp_path / "model", 1), found[:, :WIDTH])


@pytest.fixture(scope="module")
def fitted(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    random_model(folder / "model")
    package.fit(examples / "word-list", encoder=folder / "model", output=folder / "my.basis")
    return folder


def test_a_basis_finds_its_encoder_and_refuses_another(fitted, tmp_path):
    options = {"rate": 16000, "basis": fitted / "my.basis"}
    alone = package.spectrogram(SWEEP, **options)
    random_model(tmp_path / "moved")
    np.testing.assert_array_equal(package.spectrogram(SWEEP, encoder=tmp_path / "moved", **options), alone)
    random_model(tmp_path / "other", seed=1)
    for other in (tmp_path / "other", "whisper-tiny"):
        with pytest.raises(package.SettingError, match="holds other weights"):
            package.spectrogram(SWEEP, encoder=other, **options)
    with pytest.raises(package.SettingError, match="no built-in basis"):
        package.spectrogram(SWEEP, rate=16000, encoder=tmp_path / "other")
    weights = tmp_path / "moved/model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-10])
    with pytest.raises(package.ModelError, match="damaged"):
        package.spectrogram(SWEEP, encoder=tmp_path / "moved", **options)


@pytest.mark.parametrize("length", [1, 239, 16_000, 12 * 16_000 + 1, 40 * 16_000])
def test_any_length_gives_the_usual_frames_whatever_the_threads(fitted, length):
    samples, options = np.resize(SWEEP, length), {"rate": 16000, "basis": fitted / "my.basis"}
    one, three = (package.spectrogram(samples, threads=threads, **options) for threads in (1, 3))
    assert len(one) == len(package.spectrogram(samples, rate=16000, kind="mfcc")) and np.isfinite(one).all()
    np.testing.assert_array_equal(one, three)


def test_a_teacher_leaves_a_basis_that_needs_no_encoder(examples, tmp_path):
    random_model(tmp_path / "model")
    teacher = package.fit(examples / "corpus", encoder=tmp_path / "model")
    taught = package.fit(examples / "corpus", teacher=teacher)
    (tmp_path / "model/model.safetensors").unlink()
    assert package.spectrogram(SWEEP, rate=16000, basis=taught).shape == (100, 40)


def test_a_cluster_gives_the_same_results(examples, fitted):
    distributed = pytest.importorskip("distributed")
    words, basis = examples / "word-list", fitted / "my.basis"
    cluster = distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    )
    with cluster, distributed.Client(cluster) as client:
        assert package.fit(words, encoder=fitted / "model", client=client).contents == basis.read_bytes()
        there = package.spectrogram(words, basis=basis, client=client)
        assert all(
            (there[name] == here).all() for name, here in package.spectrogram(words, basis=basis).items()
        )
        for job, table, options in [
            (package.evaluate, "discrimination", {"features": "intrinsic,encoder"}),
            (package.recognize, "matches", {"examples": words}),
            (package.search, "hits", {"examples": words / "m1"}),
        ]:
            here, there = (
                getattr(job(words, basis=basis, client=at, **options), table) for at in (None, client)
            )
            assert len(here) > 2
            pd.testing.assert_frame_equal(here, there, check_exact=True)


def run(isophone, folder, *arguments, **variables):
    """With an empty cache of its own."""
    package.tube.say(preset="i", output=folder / "a.wav")
    settings = {"HF_HUB_CACHE": str(folder / "cache"), "HF_HUB_OFFLINE": "", "HF_TOKEN": "", **variables}
    command = [isophone, "spectrogram", "a.wav", "-o", "out", *arguments]
    return subprocess.run(
        command, cwd=folder, env=os.environ | settings, capture_output=True, text=True, check=False
    )


@contextlib.contextmanager
def hub(fault):
    """Yields the variables that point at a hub with this fault, and the paths that it was asked for."""
    asked, finished = [], threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(404 if fault == "missing" else 200)
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                self.wfile.write(bytes(152_000_000 if fault == "wrong" else 1000))
            finished.wait(60 if fault == "stalled" else 0)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "NO_PROXY": "127.0.0.1"}, asked
        finally:
            finished.set()
            server.shutdown()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("missing", "404"), ("short", "cut short"), ("wrong", "checksum"), ("stalled", "stopped answering")],
)
def test_a_failed_download_leaves_nothing_and_says_how_to_give_a_folder(isophone, tmp_path, fault, cause):
    with hub(fault) as (variables, asked):
        patience = "1" if fault == "stalled" else "60"
        done = run(
            isophone, tmp_path, "--encoder", "whisper-tiny", HF_HUB_DOWNLOAD_TIMEOUT=patience, **variables
        )
    assert done.returncode == 2 and cause in done.stderr and "give that folder as --encoder" in done.stderr
    assert all(path.startswith("/openai/whisper-tiny/resolve/169d4a43") for path in asked)
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file() and path.stat().st_size]
    assert not (tmp_path / "out/a.npy").exists()


def test_nothing_is_asked_for_offline_or_without_an_encoder(isophone, tmp_path):
    with hub("missing") as (variables, asked):
        assert run(isophone, tmp_path, **variables).returncode == 0
        offline = run(isophone, tmp_path, "--encoder", "whisper-base", HF_HUB_OFFLINE="1", **variables)
        unknown = run(isophone, tmp_path, "--encoder", "whisper-huge", **variables)
    assert "give that folder as --encoder" in offline.stderr and "must be whisper-tiny" in unknown.stderr
    assert not asked


@downloads
def test_the_real_download_matches_the_reference(isophone, tmp_path):
    first = run(isophone, tmp_path, "--encoder", "whisper-tiny")
    assert first.returncode == 0 and "Downloading whisper-tiny" in first.stderr, first.stderr
    assert run(isophone, tmp_path, "--encoder", "whisper-tiny", HF_HUB_OFFLINE="1").returncode == 0
    (weights,) = (tmp_path / "cache").rglob("model.safetensors")
    sizes = {"d_model": 384, "encoder_attention_heads": 6, "encoder_ffn_dim": 1536, "encoder_layers": 4}
    weights.with_name("config.json").write_text(json.dumps(CONFIG | sizes))
    states = package.hidden_states(SWEEP, weights.parent, [1, 2, 3, 4])
    np.testing.assert_allclose(states[[0, 24, 49], 7::128], REFERENCE, atol=5e-3)
    # A copy of a published encoder has its built-in basis.
    assert run(isophone, tmp_path, "--encoder", weights.parent, HF_HUB_OFFLINE="1").returncode == 0
    with weights.open("r+b") as file:
        file.seek(-20_000_000, os.SEEK_END)
        file.write(bytes(20_000_000))
    assert "is damaged" in run(isophone, tmp_path, "--encoder", "whisper-tiny", HF_HUB_OFFLINE="1").stderr


@downloads
def test_a_basis_halves_the_errors_of_the_encoder_on_real_words(data):
    scores = accuracy.precisions(data, "digits", "whisper-tiny")
    assert 100 - scores["Fitted"] < (100 - scores["Encoder"]) / 2
    assert scores["Built in, over the encoder"] > scores["Encoder"]


def test_real_words_without_examples_get_no_label(data):
    known, unknown = unknown_words.shares(data, "arabic-words").values()
    assert known >= 90 and unknown >= 80


def test_search_finds_real_words_twice_as_well_as_mfccs(data):
    assert search.mean_precision(data, "built-in") >= 2 * search.mean_precision(data, "mfcc")
