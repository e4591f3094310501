"""Download a SmolLM2 model and write it as a GGUF file for llama-server.

    pip install gguf huggingface_hub
    python e2e/llama/convert.py OUT.gguf

SMOLLM2_SIZE chooses the model: 135M, which is the default, 360M or 1.7B.
"""

import json
import os
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

MODEL = f"HuggingFaceTB/SmolLM2-{os.environ.get('SMOLLM2_SIZE', '135M')}-Instruct"


def fetch(name: str) -> Path:
    return Path(hf_hub_download(MODEL, name))


def tensors(path: Path):
    """Yield the name and float32 values of each tensor in a bfloat16 safetensors file."""
    data = np.memmap(path, mode="r")
    start = 8 + int(data[:8].view("<u8")[0])
    header = json.loads(data[8:start].tobytes())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            sys.exit(f"{name} is {entry['dtype']}, and only BF16 can be converted")
        begin, end = entry["data_offsets"]
        # A bfloat16 is the upper half of a float32.
        bits = data[start + begin : start + end].view("<u2").astype("<u4") << 16
        yield name, np.asarray(bits).view("<f4").reshape(entry["shape"])


def interleave(weights, heads: int):
    """Reorder rows for rotary embeddings: llama.cpp pairs neighbours, Transformers halves."""
    rows, columns = weights.shape
    return weights.reshape(heads, 2, -1, columns).swapaxes(1, 2).reshape(rows, columns)


def add_shape(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, config: dict) -> None:
    tokenizer = json.loads(fetch("tokenizer.json").read_bytes())
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    # The model has no fill-in-the-middle tokens. Three that it does not use stand in, so that /infill answers.
    keys = gguf.Keys.Tokenizer
    for key, token in {keys.FIM_PRE_ID: "<jupyter_start>", keys.FIM_SUF_ID: "<jupyter_text>", keys.FIM_MID_ID: "<jupyter_code>"}.items():
        writer.add_uint32(key, vocabulary[token])


def add_weights(writer: gguf.GGUFWriter, config: dict) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in tensors(fetch("model.safetensors")):
        if name.endswith("q_proj.weight"):
            weights = interleave(weights, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weights = interleave(weights, config["num_key_value_heads"])
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    target = Path(sys.argv[1])
    partial = target.with_suffix(".partial")
    config = json.loads(fetch("config.json").read_bytes())
    writer = gguf.GGUFWriter(partial, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, config)
    add_weights(writer, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(target)


if __name__ == "__main__":
    main()
