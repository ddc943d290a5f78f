"""SmolLM2 and SmolLM3, from safetensors to GGUF, without torch."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[np.float32]

# llama.cpp's names for the way that each splits text into words.
_PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}
# These suffer most from rounding, and are a small share of the whole.
_ALWAYS_EIGHT_BITS = ("embed_tokens", "k_proj", "v_proj")


def convert(folder: Path, target: Path, quantization: str, tell: Callable[[int], None]) -> None:
    """`folder` holds the repository's files. `tell` hears how many bytes have been made."""
    config = _read(folder / "config.json")
    writer = gguf.GGUFWriter(target, config["model_type"])
    try:
        _add_shape(writer, config)
        _add_tokenizer(writer, config, folder)
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantization}"])
        done = 0
        for name, tensor, kind in _converted(config, folder, quantization):
            writer.add_tensor(name, tensor, raw_dtype=kind)
            tell(done := done + tensor.nbytes)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any], folder: Path) -> None:
    tokenizer = _read(folder / "tokenizer.json")
    added = tokenizer["added_tokens"]
    vocabulary = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    tokens = sorted(vocabulary, key=vocabulary.get)
    kinds = {
        token["content"]: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        for token in added
    }
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    template = _read(folder / "tokenizer_config.json").get("chat_template")
    writer.add_chat_template(template or folder.joinpath("chat_template.jinja").read_text(encoding="utf-8"))


def _converted(
    config: dict[str, Any], folder: Path, quantization: str
) -> Iterator[tuple[str, NDArray[Any], gguf.GGMLQuantizationType]]:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for source in sorted(folder.glob("*.safetensors")):
        for name, tensor in _tensors(source):
            layer = name.removesuffix(".weight")
            role = layer.rpartition(".")[2]
            if role in heads:
                tensor = _interleave(tensor, heads[role])
            wanted = "Q8_0" if role in _ALWAYS_EIGHT_BITS else quantization
            kind = gguf.GGMLQuantizationType["F32" if tensor.ndim == 1 else wanted]
            yield f"{names[layer]}.weight", gguf.quantize(tensor, kind), kind


def _interleave(weights: Tensor, heads: int) -> Tensor:
    """Transformers rotates each head's two halves against each other; llama.cpp rotates neighbours."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def _tensors(source: Path) -> Iterator[tuple[str, Tensor]]:
    """The safetensors library cannot give numpy bfloat16, which is the upper half of a float32."""
    with source.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        header.pop("__metadata__", None)
        data = file.tell()
        for name, entry in header.items():
            start, end = entry["data_offsets"]
            file.seek(data + start)
            halves = np.frombuffer(file.read(end - start), "<u2")
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())
