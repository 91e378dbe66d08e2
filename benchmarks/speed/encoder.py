"""Whisper's encoder beside PyTorch and ONNX Runtime in float32, at the same layers and lengths."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray
from transformers import WhisperFeatureExtractor, WhisperModel

import isophone
from benchmarks import harness
from benchmarks.harness import WORK, Row, recordings

NAME, LAYERS = "whisper-base", (4, 5)
SECONDS = [1, 4, 12]
ROUNDS = 5


class Reference(torch.nn.Module):
    """Hugging Face's own layers, with no padding to 30 s, and none after the last that is wanted."""

    def __init__(self, name: str, layers: tuple[int, ...]) -> None:
        super().__init__()
        self.encoder, self.wanted = WhisperModel.from_pretrained(f"openai/{name}").encoder.eval(), layers

    def forward(self, mel: torch.Tensor) -> torch.Tensor:
        encoder, gelu = self.encoder, torch.nn.functional.gelu
        states = gelu(encoder.conv2(gelu(encoder.conv1(mel)))).permute(0, 2, 1)
        states, kept = states + encoder.embed_positions.weight[: states.shape[1]], []
        for number, layer in enumerate(encoder.layers[: max(self.wanted)], 1):
            states = layer(states, None)
            if number in self.wanted:
                kept.append(encoder.layer_norm(states) if number == len(encoder.layers) else states)
        return torch.cat(kept, dim=2)[0]


def log_mel(samples: NDArray[np.float32]) -> torch.Tensor:
    extractor = WhisperFeatureExtractor()
    return extractor(samples, sampling_rate=16000, padding="longest", return_tensors="pt").input_features


def onnx_session(reference: Reference, mel: torch.Tensor) -> onnxruntime.InferenceSession:
    """Exported for this one length, which lets it fold the most."""
    WORK.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(reference, (mel,), WORK / "encoder.onnx", input_names=["mel"], dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(WORK / "encoder.onnx", options, ["CPUExecutionProvider"])


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


@torch.no_grad()
def rows(data: Path) -> Iterator[Row]:
    """Our time includes the log-mel spectrogram, and the peers' does not."""
    torch.set_num_threads(1)
    reference = Reference(NAME, LAYERS).eval()
    speech = np.concatenate(
        [isophone.read_audio(path) for path in [*recordings(data / "natives").values()][:4]]
    )
    for seconds in SECONDS:
        samples = speech[16000 : 16000 * (1 + seconds)]
        mel = log_mel(samples)
        racers = {
            "isophone": partial(isophone.hidden_states, samples, NAME, LAYERS, threads=1),
            "PyTorch": partial(reference, mel),
            "ONNX Runtime": partial(onnx_session(reference, mel).run, None, {"mel": mel.numpy()}),
        }
        ours, theirs = torch.from_numpy(racers["isophone"]()), racers["PyTorch"]()
        cosine = torch.nn.functional.cosine_similarity(ours.double(), theirs.double()).min()
        times = np.min([[cpu_seconds(racer) for racer in racers.values()] for _ in range(ROUNDS)], axis=0)
        for peer, peer_seconds in zip([*racers][1:], times[1:], strict=True):
            yield Row(
                f"{NAME}, 5 layers, {seconds} s (lowest cosine {cosine:.6f})", times[0], peer, peer_seconds
            )


if __name__ == "__main__":
    harness.main(rows)
