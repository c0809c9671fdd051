"""Download the tests' model, and write it to the given path as an 8-bit GGUF file.

llama.cpp's own converter needs PyTorch, which is far larger than the model.
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 - teaches numpy the weights' type, bfloat16
import numpy as np
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUANTIZATION = gguf.GGMLQuantizationType.Q8_0


def describe(writer: gguf.GGUFWriter, config: dict) -> None:
    for add, key in (
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
    ):
        add(config[key])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    vocabulary = gguf.BpeVocab(folder)
    tokens = [text for text, _, _ in vocabulary.all_tokens()]
    added = json.loads((folder / "tokenizer.json").read_bytes())["added_tokens"]
    kinds = [gguf.TokenType.NORMAL] * len(tokens)
    for token in added:
        kinds[token["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model(vocabulary.tokenizer_model)
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def add_weights(writer: gguf.GGUFWriter, folder: Path, config: dict) -> None:
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    width = config["hidden_size"] // config["num_attention_heads"]
    for source, stored in load_file(folder / "model.safetensors").items():
        name = names[source.removesuffix(".weight")] + ".weight"
        weights = stored.astype(np.float32)
        if name.endswith(("attn_q.weight", "attn_k.weight")):
            weights = weights[paired_rows(len(weights), width)]
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quantize(weights, QUANTIZATION), raw_dtype=QUANTIZATION)


def paired_rows(count: int, width: int) -> list[int]:
    """The checkpoint rotates each row of a head with the one half a head on, and llama.cpp with the next."""
    half = width // 2
    return [head + row + side for head in range(0, count, width) for row in range(half) for side in (0, half)]


def main(target: str) -> None:
    folder = Path(snapshot_download(MODEL, allow_patterns=["config.json", "tokenizer*", "*.safetensors"]))
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    describe(writer, config)
    add_tokenizer(writer, folder)
    add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(sys.argv[1])
