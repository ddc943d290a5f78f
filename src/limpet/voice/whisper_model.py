"""Whisper's weights from the hub, converted once to CTranslate2 without torch."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from limpet.errors import LimpetError
from limpet.net import hub
from limpet.progress import Report


def converted(repo: str, report: Report) -> Path:
    """The folder of the converted model and its tokenizer. It appears whole or not at all."""
    folder = hub.location(repo, "ct2-int8")
    if not folder.exists():
        names = ("config.json", "tokenizer.json", "model.safetensors")
        config, tokenizer, weights = (hub.download(repo, name, report) for name in names)
        with hub.writing_to(folder.parent), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "model")
            draft.mkdir()
            try:
                _convert(json.loads(config.read_bytes()), json.loads(tokenizer.read_bytes()), weights, draft)
            except KeyError:
                raise LimpetError(f"{repo} is not a Whisper model. Change voice.whisper_model.") from None
            (draft / tokenizer.name).write_bytes(tokenizer.read_bytes())
            with suppress(OSError):  # Another process got there first.
                draft.rename(folder)
    return folder


def _convert(config: dict[str, Any], tokenizer: dict[str, Any], file: Path, folder: Path) -> None:
    from ctranslate2.specs import WhisperSpec
    from safetensors.numpy import load_file

    spec = WhisperSpec(
        *(
            config[f"{half}_{size}"]
            for half in ("encoder", "decoder")
            for size in ("layers", "attention_heads")
        )
    )
    _Weights(load_file(file)).fill(spec)
    ids = tokenizer["model"]["vocab"] | {each["content"]: each["id"] for each in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    tokens += [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens)
    spec.config.suppress_ids = config.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = config["begin_suppress_tokens"]
    spec.config.alignment_heads = [(0, 0)]  # Scoring a phrase wants one, though its timing is not used.
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(folder))


class _Weights:
    def __init__(self, tensors: dict[str, Any]) -> None:
        self._tensors = {
            name.removeprefix("model."): each.astype(np.float32) for name, each in tensors.items()
        }

    def fill(self, spec: Any) -> None:
        self._linear(spec.encoder.conv1, "encoder.conv1")
        self._linear(spec.encoder.conv2, "encoder.conv2")
        spec.decoder.embeddings.weight = self._tensors["decoder.embed_tokens.weight"]
        spec.decoder.projection.weight = spec.decoder.embeddings.weight
        for name, half in (("encoder", spec.encoder), ("decoder", spec.decoder)):
            half.position_encodings.encodings = self._tensors[f"{name}.embed_positions.weight"]
            self._norm(half.layer_norm, f"{name}.layer_norm")
            for number, layer in enumerate(half.layer):
                self._layer(layer, f"{name}.layers.{number}")

    def _layer(self, layer: Any, name: str) -> None:
        self._attention(layer.self_attention, f"{name}.self_attn", ("qkv", ["out"]))
        if name.startswith("decoder"):
            self._attention(layer.attention, f"{name}.encoder_attn", ("q", "kv", ["out"]))
        self._linear(layer.ffn.linear_0, f"{name}.fc1")
        self._linear(layer.ffn.linear_1, f"{name}.fc2")
        self._norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")

    def _attention(self, attention: Any, name: str, fused: tuple[str | list[str], ...]) -> None:
        for linear, projections in zip(attention.linear, fused, strict=True):
            self._linear(linear, *(f"{name}.{each}_proj" for each in projections))
        self._norm(attention.layer_norm, f"{name}_layer_norm")

    def _linear(self, linear: Any, *names: str) -> None:
        weights = [self._tensors[f"{name}.weight"] for name in names]
        linear.weight = np.concatenate(weights)
        linear.bias = np.concatenate(
            [
                self._tensors.get(f"{name}.bias", np.zeros(len(weight), np.float32))
                for name, weight in zip(names, weights, strict=True)
            ]
        )

    def _norm(self, norm: Any, name: str) -> None:
        norm.gamma, norm.beta = self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]
